"""`doctor --fix`: a damaged database from its backup, and all that is derived from the database."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from engram_core.app import health
from engram_core.app.capture import CatchUp
from engram_core.app.old_core import core_of
from engram_core.app.upkeep import keep_up
from engram_core.app.wiki import refresh_wiki, update_patterns
from engram_core.brief import draft
from engram_core.brief.publish import publish_everywhere
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import (
    backups,
    database,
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
from engram_core.store.database import transaction
from engram_core.store.salvage import salvage
from engram_core.system import locks
from engram_core.system.notices import Notices


def repair() -> Iterator[str]:
    """Yields each step as it is done."""
    lock = locks.take_turn_after_workers(users_folder())
    try:
        kept = backups.set_aside(users_folder()) if _is_damaged() else None
        with closing(
            database.connect(users_folder())
        ) as db:  # which restores the newest good backup into an empty file
            if kept:
                yield f"Kept the damaged database as {kept}."
                yield _how_it_was_restored()
                yield f"Memories and handoffs taken from what could still be read: {salvage(db, kept)}."
            _rebuild(db)
            yield "Rebuilt the search index, the briefs, the patterns and the wiki."
    finally:
        os.close(lock)


def _is_damaged() -> bool:
    try:
        with closing(database.connect(users_folder())) as db:
            _check_or_mend_the_index(db)
    except EngramError as error:
        if not opening.is_damage(error.__cause__):
            raise  # a newer format or a full disk is no reason to replace it
        return True
    return False


def _check_or_mend_the_index(db: Connection) -> None:
    """A newer SQLite also checks the search index, which is no reason to go back to a backup."""
    try:
        backups.check_integrity(db)
    except EngramError as error:
        if "fts5" not in str(error.__cause__).lower():
            raise
        with suppress(DatabaseError), transaction(db):
            indexing.start_over(db)
        backups.check_integrity(db)


def _how_it_was_restored() -> str:
    Notices(users_folder()).clear("restored")
    good = backups.newest_good(users_folder())
    start = f"Restored {good}." if good else "There is no good backup, so it starts empty."
    return f"{start} `{users_folder().command()} ingest --all` reads the sessions that it lacks."


def _rebuild(db: Connection) -> None:
    spool.drain(db)  # first, as it may say what is excluded
    with transaction(db):
        indexing.start_over(db)
        step_log.drop_damaged(db)
        for session in sessions.with_activity(db, None):
            draft.refresh(db, session.n)
        for project in projects.names(db):
            sightings.reset(db, project)
        publish_everywhere(db, *projects.names(db))
    queue.add(db, queue.SWEEP, time.time())
    CatchUp(core_of(db)).run()
    update_patterns(core_of(db), also_open=True)
    refresh_wiki(core_of(db), everything=True)
    for solved in ("worker", "backup"):
        Notices(users_folder()).clear(solved)
    keep_up(core_of(db))
    health.post_notices(core_of(db))
    database.empty_wal(db, wait_ms=0)
