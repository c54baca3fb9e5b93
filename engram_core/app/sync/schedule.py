"""Starts the courier when a sync is due or waiting. Without a target this costs one `stat`."""

import os
import time

from engram_core import paths, settings
from engram_core.data_folder import users_folder
from engram_core.store import outbox
from engram_core.store.connection import Connection
from engram_core.sync.store import channels
from engram_core.system import locks
from engram_core.system.wake import start_with_lock

PUSH_EVERY = 60  # seconds


def due_times(db: Connection) -> dict[str, float]:
    """For each channel that has anything to do."""
    return {
        each.id: 0
        if each.due
        else min(each.attempted_at if each.problem else each.pushed_at, time.time()) + PUSH_EVERY
        for each in channels.every(db).values()
        if each.due or outbox.last(db, each.id)
    }


def is_automatic() -> bool:
    if not os.path.exists(users_folder().file(paths.SYNC)):
        return False
    chosen = settings.load_leniently()
    return chosen.auto_sync and not (chosen.off or chosen.problem)


def wake_sync_worker(db: Connection) -> None:
    # A restored database may know of no channel yet.
    if is_automatic() and (due_times(db) or not channels.every(db)):
        start_with_lock(
            users_folder(), users_folder().lock_path(locks.SYNC_WORKER), "engram_core.worker.sync_main"
        )
