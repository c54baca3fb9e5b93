"""Starts a worker, unless one is already in line.

A worker gives up its place in line only once it has the worker lock, and before it reads the queue.
So whatever is recorded while the place is taken will be seen, and nothing is stranded. There is a
line for each route, as a worker can only digest through its own.
"""

import os
import sys

from engram_core import locks, paths, processes
from engram_core.text import fingerprint


def wake_worker(route: str, skip_llm: bool, at_start: bool) -> None:
    line = locks.lock_path(locks.WAITING + fingerprint(f"{route} {skip_llm}"))
    place = locks.try_acquire(line)
    if place is None:
        return
    if locks.PASS_TO_CHILDREN:
        os.set_inheritable(place, True)  # and held here until the hook exits
    else:
        os.close(place)  # the worker takes it again, or finds that another has
    command = paths.python_command(sys.executable, "engram_core.worker.launch", "-S")
    command += [str(place) if locks.PASS_TO_CHILDREN else line, "start" if at_start else "later"]
    processes.spawn_detached(command, {**os.environ, "ENGRAM_HOME": paths.data_dir()})
