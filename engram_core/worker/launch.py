"""A worker's first steps, on the standard library: get the environment, wait for the worker lock, start.

Its arguments are the data folder, the lock that it holds while it waits, and the occasion.
"""

import os
import sys
import time

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.errors import EngramError
from engram_core.setup import environment, launcher
from engram_core.store import inbox
from engram_core.system import locks, processes
from engram_core.system.notices import Notices


def main() -> None:
    folder = DataFolder(sys.argv[1])
    waiting_lock = _take_waiting_lock(sys.argv[2])
    at_start = sys.argv[3] == "start"
    if waiting_lock is None:
        return  # another worker is waiting already
    processes.leave_the_session()
    locks.sign(waiting_lock)
    os.chdir("/")  # so that it holds on to no project's folder

    try:
        inbox.prune_files(folder, time.time())
        launcher.write_launcher(folder)
        python = environment.ensure(retry_now=at_start)
    except (EngramError, OSError) as error:
        text = f"{error}. Sessions are kept, and it is tried again at the next start."
        Notices(folder).post("environment", text)
        return

    worker_lock = locks.acquire(folder.lock_path(locks.WORKER))
    locks.sign(worker_lock)
    os.close(waiting_lock)
    os.set_inheritable(worker_lock, True)
    command = paths.python_command(python, "engram_core.worker.main")
    processes.replace_with([*command, folder.path, str(worker_lock)])


def _take_waiting_lock(argument: str) -> int | None:
    """The argument is the descriptor of the lock, or its path where a child cannot inherit a lock."""
    if locks.PASS_TO_CHILDREN:
        return int(argument)
    return locks.try_acquire(argument)
