"""Stops the workers of a data folder, so that none is running when its files are deleted."""

import os
import time

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.system import locks, processes

_GIVE_UP_AFTER_SECONDS = 5
_POLL_SECONDS = 0.1


def stop_workers(folder: DataFolder) -> None:
    for lock_path in [*locks.worker_locks(folder), folder.lock_path(locks.SYNC_WORKER)]:
        if os.path.exists(lock_path):
            _stop_holder(lock_path)


def _stop_holder(lock_path: str) -> None:
    deadline = time.monotonic() + _GIVE_UP_AFTER_SECONDS
    while time.monotonic() < deadline:
        lock = locks.try_acquire(lock_path)
        if lock is not None:
            os.close(lock)
            return
        process_id = paths.read_text(lock_path)  # empty until the holder has signed the lock
        if process_id.isdecimal():
            # A worker leads a group, with any installer that it runs. A model call dies with it.
            processes.end_group(int(process_id))
        time.sleep(_POLL_SECONDS)
