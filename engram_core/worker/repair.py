"""`doctor --fix`: a damaged database from its backup, and all that is derived from the database."""

import os
from collections.abc import Iterator
from contextlib import closing

from engram_core import locks, notices, paths
from engram_core.brief import draft
from engram_core.brief.publish import publish_everywhere
from engram_core.errors import EngramError
from engram_core.store import backups, database, indexing, pages, projects, sessions, sightings, spool
from engram_core.store.database import Connection, transaction
from engram_core.worker import health
from engram_core.worker.catch_up import CatchUp
from engram_core.worker.learn import refresh_wiki, update_patterns
from engram_core.worker.upkeep import keep_up


def repair() -> Iterator[str]:
    """Yields each step as it is done."""
    lock = locks.take_turn_after_workers()
    try:
        if was_lost := _is_lost():
            yield from _restore()
        with closing(database.connect()) as db:
            if was_lost:
                spool.replay_off(db)
                pages.forget_all(db)
            _rebuild(db)
            yield "Rebuilt the search index, the briefs, the patterns and the wiki."
    finally:
        os.close(lock)


def _is_lost() -> bool:
    path = paths.data(paths.DATABASE)
    if not (os.path.exists(path) and os.path.getsize(path)):
        return bool(backups.restorable())
    try:
        with closing(database.connect()) as db:
            database.check_integrity(db)
    except EngramError as error:
        if not database.is_damage(error.__cause__):
            raise  # a newer format or a full disk is no reason to replace it
        return True
    return False


def _restore() -> Iterator[str]:
    kept, good = backups.restore()
    if kept:
        yield f"Kept the damaged database as {kept}."
    yield f"Restored {good}." if good else "There is no good backup, so the database starts empty."
    yield f"`{paths.command()} ingest --all` reads the sessions that it lacks."


def _rebuild(db: Connection) -> None:
    with transaction(db):
        indexing.start_over(db)
        for session in sessions.with_activity(db, None):
            draft.refresh(db, session.n)
        for project in projects.names(db):
            sightings.reset(db, project)
        publish_everywhere(db, *projects.names(db))
    sessions.ask_for_sweep(db)
    CatchUp(db).run()
    update_patterns(db, also_open=True)
    refresh_wiki(db, everything=True)
    for solved in ("worker", "backup"):
        notices.clear(solved)
    keep_up(db)
    health.post_notices(db)
    database.empty_wal(db, wait_ms=0)
