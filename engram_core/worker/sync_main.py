"""The sync worker: a detached process of its own, so that a slow network holds up no draft.

Its arguments are the data folder and its lock.
"""

import os
import sys

from engram_core.app.core import Core
from engram_core.app.sync.automatic import AutomaticSync
from engram_core.app.sync.problems import CANNOT_SYNC
from engram_core.data_folder import DataFolder
from engram_core.errors import EngramError
from engram_core.system import locks, processes


def main() -> None:
    lock = locks.from_argument(sys.argv[2])
    if lock is None:
        return
    processes.leave_the_session()
    os.chdir("/")
    core = Core.open(DataFolder(sys.argv[1]))
    try:
        _sync_until_done(core, lock)
    except Exception as error:
        core.log.exception("the sync stopped")
        core.notices.post(CANNOT_SYNC, _notice_for(core, error))


def _sync_until_done(core: Core, lock: int | None) -> None:
    syncing = AutomaticSync(core)
    while lock is not None:
        os.set_inheritable(lock, False)
        locks.sign(lock)
        syncing.work()
        os.close(lock)
        # Whoever queued something just now found the lock taken, and so started no worker.
        if not syncing.has_work():
            return
        lock = locks.try_acquire(core.folder.lock_path(locks.SYNC_WORKER))


def _notice_for(core: Core, error: Exception) -> str:
    if isinstance(error, EngramError):
        return error.message(core.command)
    return f"the sync stopped ({type(error).__name__}); see `{core.command} log`"
