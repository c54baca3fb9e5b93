"""`doctor --fix`: restores a damaged database from its backup, and rebuilds all that is derived from it."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from engram_core.app import health
from engram_core.app.capture import CatchUp
from engram_core.app.core import Core
from engram_core.app.cued_folders import publish_cued_folders
from engram_core.app.salvage import salvage_from
from engram_core.app.uncut import Uncut, restore_wrong_cuts
from engram_core.app.upkeep import keep_up
from engram_core.app.wiki import refresh_wiki, update_patterns
from engram_core.brief import draft
from engram_core.brief.publish import publish_everywhere
from engram_core.errors import EngramError
from engram_core.store import (
    backups,
    indexing,
    opening,
    projects,
    queue,
    sessions,
    sightings,
    spool,
    step_log,
)
from engram_core.store.connection import Connection, DatabaseError
from engram_core.store.database import empty_wal, transaction
from engram_core.system import locks
from engram_core.text.strings import counted


@dataclass(frozen=True)
class Repair:
    steps: list[str]  # what was done, in order
    failure: str = ""  # why it stopped early, with the remedy


def repair(core: Core, restore_unsure: bool = False) -> Repair:
    """Mends what it can. A failure is part of the result, so that the checks can still run after it."""
    steps = []
    try:
        for step in _repair_steps(core, restore_unsure):
            steps.append(step)
    except EngramError as error:
        return Repair(steps, failure=error.message(core.command))
    except (DatabaseError, OSError) as error:
        return Repair(steps, failure=opening.explain(core.folder, error).message(core.command))
    return Repair(steps)


def _repair_steps(core: Core, restore_unsure: bool) -> Iterator[str]:
    """Does the repair, and yields a description of each step that is done."""
    lock = locks.take_turn_after_workers(core.folder)
    try:
        if _is_damaged(core):
            yield from _restore(core)
        spool.drain(core.db)  # first, as it may say what is excluded
        yield from _restore_wrong_cuts(core, restore_unsure)
        _rebuild(core)
        yield "Rebuilt the search index, the briefs, the patterns and the wiki."
    finally:
        core.close()
        os.close(lock)


def _is_damaged(core: Core) -> bool:
    try:
        _check_and_mend_the_index(core.db)
    except EngramError as error:
        if not opening.is_damage(error.__cause__):
            raise  # a newer format or a full disk is no reason to replace it
        return True
    finally:
        core.close()  # its file may be about to be replaced
    return False


def _check_and_mend_the_index(db: Connection) -> None:
    """Raises Unavailable if the store is damaged, unless only the search index was.

    A newer SQLite also checks the search index, and damage there is no reason to go back to a backup.
    """
    try:
        backups.check_integrity(db)
    except EngramError as error:
        if "fts5" not in str(error.__cause__).lower():
            raise
        with suppress(DatabaseError), transaction(db):
            indexing.start_over(db)
        backups.check_integrity(db)


def _restore(core: Core) -> Iterator[str]:
    damaged = backups.set_aside(core.folder)
    opening.connect(core.folder).close()  # opening the empty file restores the newest good backup into it
    yield f"Kept the damaged database as {damaged}."

    core.notices.clear("restored")  # the user is told here
    backup = backups.newest_good(core.folder)
    outcome = f"Restored {backup}." if backup else "There is no good backup, so it starts empty."
    yield f"{outcome} `{core.command} ingest --all` reads the sessions that it lacks."

    salvaged = salvage_from(core, damaged)
    yield f"Memories, handoffs, threads and requests taken from what could still be read: {salvaged}."


def _restore_wrong_cuts(core: Core, even_unsure: bool) -> Iterator[str]:
    uncut = restore_wrong_cuts(core, even_unsure)
    if uncut.pieces:
        where = f"{counted(uncut.pieces, 'piece')} of text in {counted(uncut.sessions, 'session')}"
        yield f"Restored {where}, which an earlier release's `forget` had cut by mistake."
    if uncut.unsure:
        yield _why_unsure(core, uncut)
    if uncut.with_gaps_left:
        yield f"Left the gaps in {counted(uncut.with_gaps_left, 'session')} that may be forgotten words."
    if uncut.without_transcript:
        yield f"Cannot check the gaps in {counted(uncut.without_transcript, 'session')} without a transcript."
    if uncut.other_texts:
        texts = counted(uncut.other_texts, "handoff, note or snapshot", "handoffs, notes or snapshots")
        yield f"Cannot restore the gaps in {texts}: no transcript holds their text."


def _why_unsure(core: Core, uncut: Uncut) -> str:
    named = [f"{memory.id} on {date.fromtimestamp(memory.time)}" for memory in uncut.unhashed]
    return (
        f"Left gaps in {counted(uncut.unsure, 'session')} that may be forgotten words: an earlier release"
        f" kept no hash of a memory's text if it was edited and then forgotten ({', '.join(named)})."
        f" `{core.command} doctor --fix --restore-unsure` fills them too, and may bring back part of that"
        " text. If you know the text, first add it as a memory and forget that, so that it stays out."
    )


def _rebuild(core: Core) -> None:
    _reset_derived_tables(core.db)
    publish_cued_folders(core)
    queue.add(core.db, queue.SWEEP, time.time())
    CatchUp(core).run()
    update_patterns(core, also_open=True)
    refresh_wiki(core, everything=True)
    core.notices.clear("worker")
    core.notices.clear("backup")
    keep_up(core)
    health.post_notices(core)
    empty_wal(core.db, wait_ms=0)


def _reset_derived_tables(db: Connection) -> None:
    with transaction(db):
        indexing.start_over(db)
        step_log.drop_damaged(db)
        for session in sessions.with_activity(db, None):
            draft.refresh(db, session.n)
        for project in projects.names(db):
            sightings.reset(db, project)
        publish_everywhere(db, *projects.names(db))
