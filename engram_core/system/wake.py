"""Starts a worker, unless one is already in line.

A worker gives up its place in line only once it has the worker lock, and before it reads the queue.
So whatever is recorded while the place is taken will be seen, and nothing is stranded. There is a
line for each route, as a worker can only digest through its own.
"""

import os
import sys

from engram_core import paths
from engram_core.data_folder import DataFolder, users_folder
from engram_core.system import locks, processes
from engram_core.text.strings import fingerprint


def wake_worker(folder: DataFolder, route: str, skip_llm: bool, at_start: bool) -> None:
    line = folder.lock_path(locks.WAITING + fingerprint(f"{route} {skip_llm}"))
    start_with_lock(folder, line, "engram_core.worker.launch", ("-S",), "start" if at_start else "later")


def start_with_lock(
    folder: DataFolder, path: str, module: str, flags: tuple[str, ...] = (), *arguments: str
) -> None:
    """Unless the lock is taken. The module's arguments start with the folder and the lock (on Windows, its path)."""
    lock = locks.try_acquire(path)
    if lock is None:
        return
    if locks.PASS_TO_CHILDREN:
        os.set_inheritable(lock, True)
    else:
        os.close(lock)  # the process takes it again, or finds that another has
    command = [
        *paths.python_command(sys.executable, module, *flags),
        folder.path,
        str(lock) if locks.PASS_TO_CHILDREN else path,
    ]
    try:
        processes.spawn_detached([*command, *arguments], {**os.environ, "ENGRAM_HOME": users_folder().path})
    finally:
        if locks.PASS_TO_CHILDREN:
            os.close(lock)
