"""Starts a worker, unless one is already in line.

A worker gives up its place in line only once it has the worker lock, and before it reads the queue.
So whatever is recorded while the place is taken will be seen, and nothing is stranded. There is a
line for each route, as a worker can only digest through its own.
"""

import os
import sys

from engram_core import locks, paths
from engram_core.text import fingerprint


def wake_worker(route: str, skip_llm: bool, at_start: bool) -> None:
    place = locks.try_acquire(locks.lock_path(locks.WAITING + fingerprint(f"{route} {skip_llm}")))
    if place is None:
        return
    os.set_inheritable(place, True)
    command = paths.python_command(sys.executable, "engram_core.worker.launch", "-S")
    os.posix_spawn(
        sys.executable,
        [*command, str(place), "start" if at_start else "later"],
        {**os.environ, "ENGRAM_HOME": paths.data_dir()},
        file_actions=[(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)],
        setsid=True,
    )
    os.close(place)
