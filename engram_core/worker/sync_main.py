"""The detached process that syncs, so that a slow network holds up no draft. It waits a minute at most."""

import os
import sys
import time

from engram_core.app.core import Core
from engram_core.app.sync import run as syncing
from engram_core.app.sync.schedule import due_times, is_automatic
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import database
from engram_core.store.connection import Connection
from engram_core.sync import links
from engram_core.sync.transport import Unreachable
from engram_core.system import locks, processes
from engram_core.system.logs import logger_for
from engram_core.system.notices import Notices


def main() -> None:
    lock = int(sys.argv[2]) if locks.PASS_TO_CHILDREN else locks.try_acquire(sys.argv[2])
    if lock is None:
        return
    processes.leave_the_session()
    os.chdir("/")
    try:
        db, failed = database.connect(users_folder()), set[str]()
        while lock is not None:
            os.set_inheritable(lock, False)
            locks.sign(lock)
            _work(db, failed)
            os.close(lock)
            # Whoever queued something just now found the lock taken.
            lock = (
                locks.try_acquire(users_folder().lock_path(locks.SYNC_WORKER)) if _owed(db, failed) else None
            )
    except Exception as error:
        logger_for(users_folder()).exception("the sync stopped")
        unexpected = f"the sync stopped ({type(error).__name__}); see `{users_folder().command()} log`"
        Notices(users_folder()).post("sync", str(error) if isinstance(error, EngramError) else unexpected)


def _owed(db: Connection, failed: set[str]) -> dict[str, float]:
    """After a failure, only a new event tries again."""
    core = Core.open(db.folder)
    found = due_times(core) if is_automatic(core) else {}
    return {channel: when for channel, when in found.items() if not (when and channel in failed)}


def _work(db: Connection, failed: set[str]) -> None:
    with syncing.one_at_a_time():
        links.opened(db)
    started = time.monotonic()
    while owed := _owed(db, failed):
        is_late = time.monotonic() - started > 65  # should the clock have gone back
        if not (due := [channel for channel, when in owed.items() if when <= time.time() or is_late]):
            time.sleep(0.25)
            continue
        with syncing.one_at_a_time():
            for link in (link for link in links.opened(db) if link.id in due):
                try:
                    syncing.sync(db, link)
                except Unreachable:
                    failed.add(link.id)
        syncing.follow_up(db)
        started = time.monotonic()
