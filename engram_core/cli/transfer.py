"""`export` and `import`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import click

from engram_core import paths, project, settings
from engram_core.agents.common import slugs
from engram_core.app import apply
from engram_core.app.capture import CatchUp
from engram_core.app.old_core import core_of
from engram_core.app.wiki import update_quietly
from engram_core.brief import draft
from engram_core.brief.publish import publish
from engram_core.cli import output
from engram_core.cli.ingest import embed_all
from engram_core.cli.old_options import chosen_project, json_option, place_of, scope_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import rivals
from engram_core.memories.merge import merge_pending
from engram_core.model.memory import USER
from engram_core.store import database, identity, projects, undo_marks
from engram_core.store.connection import Connection
from engram_core.text.strings import counted

_NOUNS = {"memories": "memory", "handoffs": "handoff", "sessions": "session", "turns": "turn"}


def _told(counts: dict[str, int]) -> str:
    return (
        ", ".join(counted(counts[many], one, many) for many, one in _NOUNS.items() if counts[many])
        or "nothing"
    )


@click.command(short_help="Write everything to a file.")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path))
@click.option("--force", is_flag=True, help="Overwrite a file that is not an export.")
@scope_options
@json_option
def export(file: Path, force: bool, folder: str | None, all_projects: bool, as_json: bool) -> None:
    """Write the whole store as JSON Lines: memories and handoffs with their history, sessions and projects.

    --project writes one project and the global memories. - writes to stdout. Forgotten text is not in it.
    """
    from engram_core.transfer import check
    from engram_core.transfer.export import export as write

    db = database.connect(users_folder())
    chosen = chosen_project(db, folder, all_projects) if folder else None
    CatchUp(core_of(db)).run()
    update_quietly(core_of(db))  # for edits that wait in the wiki
    if str(file) == "-":
        write(db, chosen, sys.stdout.buffer)
        return
    if file.is_file() and file.stat().st_size and not (force or check.is_export(file)):
        raise EngramError(f"{file} exists and is not an export; give another name, or --force")
    if not file.parent.is_dir():
        raise EngramError(f"there is no folder {file.parent}; make it, or give another path")
    with _writing(file) as opened:
        written = write(db, chosen, opened)
    counts = {many: written[one] for many, one in _NOUNS.items()}
    if as_json:
        output.print_json({"file": str(file.absolute()), "projects": written["project"], **counts})
    else:
        output.say(f"Exported {_told(counts)} to {file}.")


@contextmanager
def _writing(file: Path) -> Iterator[BinaryIO]:
    """An earlier export stays until the new one is whole. A pipe or a device is written as it is."""
    if file.exists() and not file.is_file():
        with file.open("wb") as stream:
            yield stream
        return
    temporary = paths.temporary_for(str(file.resolve()))
    try:
        with open(temporary, "xb") as opened:
            yield opened
        paths.replace(temporary, str(file.resolve()))
    finally:
        paths.remove(temporary)


@click.command("import", short_help="Read an export, a memory.db or Markdown memories.")
@click.argument("source", metavar="FILE|FOLDER", type=click.Path(readable=False, path_type=Path))
@click.option("--global", "everywhere", is_flag=True, help="Markdown memories are for every project.")
@click.option("--project", "folder", metavar="PATH", help="Markdown memories are for this folder's project.")
@click.option("--all-projects", is_flag=True, hidden=True, expose_value=False)
@json_option
def import_(source: Path, everywhere: bool, folder: str | None, as_json: bool) -> None:
    """Read an Engram export, claude-engram's memory.db, or Markdown memories such as Claude Code's own.

    It is safe to repeat, never writes to its source, and changes nothing if any of that is damaged. Markdown
    goes to the project that Claude Code kept it for, or else to this folder's.
    """
    if not (source.is_file() or source.is_dir()):
        raise EngramError(f"{source} is not a file or a folder; give the path of one")
    db = database.connect(users_folder())
    if source.is_dir() or source.suffix.lower() in (".md", ".markdown") or _is_sqlite(source):
        counts = _import_foreign(db, source, everywhere, folder)
    else:
        counts = _import_export(db, source)
    embed_all(db)
    database.empty_wal(db, wait_ms=0)
    if as_json:
        output.print_json({name: counts[name] for name in (*_NOUNS, "known")})
    else:
        output.say(
            f"Imported {_told(counts)}"
            + (f"; {counts['known']:,} already known." if counts["known"] else ".")
        )


def _is_sqlite(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(16) == b"SQLite format 3\0"


def _import_export(db: Connection, source: Path) -> Counter[str]:
    from engram_core.transfer import check, restore

    with output.progress("Importing"):
        is_redacted = check.verify(source) and not settings.load().redact_patterns
        with apply.changing(db, "import", USER) as redact:
            done = restore.restore(db, source, None if is_redacted else redact)
            merge_pending(db)
            if done.counts.keys() - {"known"}:
                rivals.settle_every_topic(db)
                undo_marks.add_final(db, "import")
            for session in done.sessions:
                draft.refresh(db, session)
            apply.redraft(db, done.scrubbed)
            publish(db, projects.names(db))
    for warning in apply.leave_no_trace(db) if done.has_erased else ():
        output.remark(warning)
    return done.counts


def _import_foreign(db: Connection, source: Path, everywhere: bool, folder: str | None) -> Counter[str]:
    from engram_core.transfer import foreign, markdown  # YAML is slow to import

    is_markdown = source.is_dir() or not _is_sqlite(source)
    notes = markdown.notes_in(source) if is_markdown else foreign.from_claude_engram(source)
    by_slug = {slugs.slug_of(root): each for each, root in projects.roots(db).items()}

    @cache
    def project_of(slug: str | None) -> str:
        if is_markdown and (everywhere or folder or slug is None):
            return "" if everywhere else apply.project_to_write(db, place_of(db, folder))
        if not slug or slugs.slug_of(slug) in by_slug:
            return by_slug[slugs.slug_of(slug)] if slug else ""
        # Where its folder is gone, it becomes a project that `projects merge` can join to the right one.
        return identity.register(db, project.locate(slugs.folder_of(slug) or slug))

    with apply.changing(db, "import", USER) as redact:
        counts = foreign.store(db, notes, project_of, redact)
        publish(db, projects.names(db))
    return counts
