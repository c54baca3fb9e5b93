"""A worker's first steps, on the standard library: get the environment, wait for the lock, start."""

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
    line = sys.argv[2]
    at_start = sys.argv[3] == "start"
    place_in_line = int(line) if locks.PASS_TO_CHILDREN else locks.try_acquire(line)
    if place_in_line is None:
        return
    processes.leave_the_session()
    locks.sign(place_in_line)
    os.chdir("/")
    try:
        inbox.prune_files(folder, time.time())
        launcher.write_launcher(folder)
        python = environment.ensure(retry_now=at_start)
    except (EngramError, OSError) as error:
        Notices(folder).post(
            "environment", f"{error}. Sessions are kept, and it is tried again at the next start."
        )
        return
    lock = locks.acquire(folder.lock_path(locks.WORKER))
    locks.sign(lock)
    os.close(place_in_line)
    os.set_inheritable(lock, True)
    processes.replace_with([*paths.python_command(python, "engram_core.worker.main"), folder.path, str(lock)])
