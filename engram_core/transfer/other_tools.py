"""Tells which other tool a file or a folder is from, and reads its memories."""

from collections.abc import Sequence
from pathlib import Path

from engram_core.store import claude_engram, foreign_database
from engram_core.transfer import claude_mem, engram_go, memory_db, reading, strangers
from engram_core.transfer.foreign import ForeignMemory, NamedMemories

MARKDOWN_SUFFIXES = (".md", ".markdown")

_DATABASE_NAMES = ("engram.db", "claude-mem.db")  # in those tools' own folders


def memories_at(source: Path) -> list[ForeignMemory] | NamedMemories | None:
    """Returns None for what may be Markdown, or an export of ours. A plain list names projects by slugs."""
    if source.is_dir():
        return _in_folder(source)
    if foreign_database.is_database(source):
        return _in_database(source)
    is_chunk = source.name.endswith(engram_go.CHUNK_ENDING)
    is_json = source.suffix.lower() not in MARKDOWN_SUFFIXES and not reading.is_export(source)
    if is_chunk or (is_json and engram_go.is_its_export(source)):
        return engram_go.memories_in([engram_go.dump_of_file(source)])
    return None


def _in_folder(folder: Path) -> list[ForeignMemory] | NamedMemories | None:
    chunks = [engram_go.dump_of_file(chunk) for chunk in engram_go.chunks_in(folder)]
    for name in _DATABASE_NAMES:
        if (folder / name).is_file():
            return _in_database(folder / name, chunks)
    return engram_go.memories_in(chunks) if chunks else None


def _in_database(file: Path, chunks: Sequence[engram_go.Dump] = ()) -> list[ForeignMemory] | NamedMemories:
    with foreign_database.copy_of(file) as database:
        if claude_engram.is_its_database(database):
            return memory_db.memories_in(database)
        if claude_mem.is_its_database(database):
            return claude_mem.memories_in(database)
        if engram_go.is_its_database(database):
            return engram_go.memories_in([*chunks, engram_go.dump_of_database(database)])
        raise strangers.refusal_of(database)
