"""`ingest`, and what the other commands that do the worker's jobs share with it."""

import gc
from collections import Counter
from pathlib import Path

import click

from engram_core import limits, settings
from engram_core.app.core import Core
from engram_core.app.ingest import bring_in
from engram_core.app.old_core import core_of
from engram_core.app.semantic import embed_quietly
from engram_core.capture import history
from engram_core.cli import output
from engram_core.cli.old_options import json_option, whole_store_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import database
from engram_core.store.connection import Connection
from engram_core.system.notices import Notices
from engram_core.text.strings import counted


def _require_on() -> None:
    if settings.load().off:
        raise EngramError(
            f"Engram is off; run `{users_folder().command()} config set off false`, or unset ENGRAM_OFF"
        )


def open_for_work() -> Connection:
    _require_on()
    db = database.connect(users_folder())
    return db


@click.command(short_help="Read transcripts, with no model call.")
@click.argument("given", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--all", "whole_history", is_flag=True, help="Read every agent's history.")
@json_option
@whole_store_options
def ingest(given: tuple[Path, ...], whole_history: bool, as_json: bool) -> None:
    """Read transcripts (files, or folders of them) into the store. Calls no model, and is safe to repeat.

    It tells by itself whether one is Claude Code's, Codex's, Gemini CLI's, OpenCode's or Cursor's.

    With no PATH, read what is new in the sessions that the hooks have recorded. Imported sessions get a
    draft; only `engram digest --backfill N` spends model calls on them. Their patterns and wiki pages come
    with `engram patterns`, or with the next session.
    """
    files = history.collect(given, history.whole_history() if whole_history else ())
    _require_on()
    gc.freeze()  # or each forked reader would copy every page in order to collect it
    core = Core.open(users_folder())
    with output.progress("Reading transcripts") as show:
        total = bring_in(core, files, show)
    db, read, skipped = core.db, total.sessions, total.skipped
    embed_all(db)
    database.empty_wal(db, wait_ms=0)

    if given and not read and set(skipped.values()) <= {history.NO_CONVERSATION}:
        named = given[0] if len(given) == 1 else "any of these"
        raise EngramError(
            f"found no conversation in {named}; give a main transcript of {history.known_agents()}, or --all"
        )
    if as_json:
        reasons = [{"path": path, "reason": reason} for path, reason in skipped.items()]
        counts = {"sessions": len(read), "records": total.records, "skipped_lines": total.skipped_lines}
        output.print_json({**counts, "skipped": reasons})
        return
    if not given and not whole_history:
        output.say(
            f"Recorded sessions are up to date. `{users_folder().command()} ingest --all` adds earlier ones."
        )
        return
    output.say(f"Read {counted(len(read), 'session')}: {counted(total.records, 'new record')}.")
    for reason, count in Counter(skipped.values()).items():
        output.say(f"Skipped {counted(count, 'file')}: {reason}.", "yellow")
    if total.skipped_lines:
        why = f"not JSON, or over the limit of {limits.TRANSCRIPT_LINE // 2**20} MiB"
        output.say(f"Skipped {counted(total.skipped_lines, 'line')}: {why}.", "yellow")
    if total.records:
        output.remark(f"`{users_folder().command()} patterns` builds the wiki from them.")


def embed_all(db: Connection) -> None:
    """Where semantic search is on. A failure is a note, as search works without it."""
    with output.progress("Embedding") as show:
        total = 0
        while done := embed_quietly(core_of(db), at_once=True):
            show(total := total + done, None)
    if problem := Notices(users_folder()).standing().get("semantic"):
        output.remark(problem)
