"""Finding Claude Code's transcripts and reading them from a cursor, in bounded memory."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, BinaryIO

from engram_core import limits
from engram_core.agents.claude_code import config, records
from engram_core.agents.common.jsonlines import MOST_BRACKETS, repaired
from engram_core.agents.common.replay import as_subagent, file_stamp
from engram_core.model.transcript import Batch, Cursor, Record

has_own_times = True

_USUAL_LINE = 2**20
_CHECKED_BYTES = 2048
_SESSION_ID = re.compile(rb'"sessionId": ?"([^"]+)"')


def is_subagent_file(path: Path) -> bool:
    if path.name.startswith("agent-"):
        return True
    owners = (above.parent for above in path.parents[:3] if above.name == "subagents")
    return "subagents" in path.parts and any(Path(f"{owner}.jsonl").exists() for owner in owners)


def session_id(path: Path) -> str:
    return path.stem


def history() -> list[Path]:
    return [Path(config.history_dir())]


def sessions_in(file: Path, opening: dict[str, Any]) -> list[Path] | None:
    """It can start with anything, so it is asked last. A subagent's file is read with its session."""
    return None if file.suffix != ".jsonl" else [] if is_subagent_file(file) else [file]


def folder(path: Path, known: Sequence[str]) -> str:
    return path.parent.name


def stamp(path: Path) -> tuple[int, float]:
    return file_stamp(path)


def subagent_files(transcript: Path) -> list[Path]:
    """In the session's own folder since Claude Code 2.1, and beside the transcript before."""
    folder, session = str(transcript.parent), transcript.stem
    inside = os.walk(os.path.join(folder, session, "subagents"))
    nested = (os.path.join(above, name) for above, _, names in inside for name in filter(_is_agents, names))
    beside = _agent_files_in(folder, os.stat(folder).st_mtime_ns)
    return sorted(map(Path, (*nested, *(path for path in beside if _parent_id(path) == session))))


def _is_agents(name: str) -> bool:
    """A compaction helper's file is a copy of its parent's history."""
    return name.startswith("agent-") and name.endswith(".jsonl") and not name.startswith("agent-acompact")


@lru_cache(maxsize=64)
def _agent_files_in(folder: str, changed_at: int) -> list[str]:
    """A folder can hold thousands of sessions, and each of them asks."""
    return [os.path.join(folder, name) for name in filter(_is_agents, os.listdir(folder))]


@cache
def _parent_id(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        found = _SESSION_ID.search(file.read(2**18))
    return found[1].decode(errors="replace") if found else ""


def read(path: Path, cursor: Cursor, subagent: bool = False, batch_bytes: int = 2**23) -> Iterator[Batch]:
    """From the cursor, or from the start where the file no longer matches it. Yields at least once."""
    with path.open("rb", buffering=min(batch_bytes, 2**16)) as file:
        size = os.fstat(file.fileno()).st_size
        offset = cursor.offset if cursor.offset and _check(file, cursor.offset) == cursor.check else 0
        file.seek(offset)
        batch, batch_end = Batch([], cursor, 0, size), offset + batch_bytes
        while line := file.readline(_USUAL_LINE):
            length, is_ended = len(line), line.endswith(b"\n")
            if length == _USUAL_LINE and not is_ended:
                line, length, is_ended = _long_line(file, offset)
            found = _parse(line) if line else None
            if found is None:
                if not is_ended:
                    break  # still being written
                batch.skipped_lines += 1
            for record in found or ():
                record.offset = offset
                batch.records.append(as_subagent(record) if subagent else record)
            offset += length
            if offset >= batch_end:
                batch.cursor = Cursor(offset, _check(file, offset))
                yield batch
                batch, batch_end = Batch([], cursor, 0, size), offset + batch_bytes
        batch.cursor = Cursor(offset, _check(file, offset))
        yield batch


def _long_line(file: BinaryIO, start: int) -> tuple[bytes, int, bool]:
    """With its length, and whether it has ended. One over the limit is never held, and comes back empty."""
    file.seek(start)
    while (piece := file.readline(_USUAL_LINE)) and not piece.endswith(b"\n"):
        pass
    if (length := file.tell() - start) > limits.TRANSCRIPT_LINE:
        return b"", length, True  # whatever is yet to come of it is no JSON either
    file.seek(start)
    line = file.read(length)
    return line if line.count(b"{") + line.count(b"[") <= MOST_BRACKETS else b"", length, bool(piece)


def read_at(path: Path, offsets: list[int]) -> Iterator[Record]:
    with path.open("rb") as file:
        for offset in offsets:
            yield from _parse(_long_line(file, offset)[0]) or ()


def _check(file: BinaryIO, offset: int) -> str:
    """Leaves the file at the offset."""
    size, ends = min(offset, _CHECKED_BYTES), b""
    for start in (0, offset - size):
        file.seek(start)
        ends += file.read(size)
    return blake2b(ends, digest_size=8).hexdigest()


def _parse(line: bytes) -> Sequence[Record] | None:
    """None where the line cannot be read."""
    try:
        try:
            record = records.parse(line)
            return (record,) if record else ()
        except ValueError:
            return [record for part in repaired(line) if (record := records.parse(part))]
    except (ValueError, RecursionError, MemoryError):
        return None
