"""A worker's first steps, on the standard library: get the environment, wait for the lock, start."""

import os
import sys

from engram_core import locks, notices, paths
from engram_core.errors import EngramError
from engram_core.setup import environment, launcher


def main() -> None:
    place_in_line, at_start = int(sys.argv[1]), sys.argv[2] == "start"
    if os.fork():  # the host kills a timed-out hook's children, but not its grandchildren
        os._exit(0)
    os.setpgid(0, 0)
    locks.sign(place_in_line)
    os.chdir("/")
    try:
        launcher.write_launcher()
        python = environment.ensure(retry_now=at_start)
    except (EngramError, OSError) as error:
        notices.post("environment", f"{error}. Sessions are kept, and it is tried again at the next start.")
        return
    lock = locks.acquire(locks.lock_path(locks.WORKER))
    locks.sign(lock)
    os.close(place_in_line)
    os.set_inheritable(lock, True)
    os.execv(python, [*paths.python_command(python, "engram_core.worker.main"), str(lock)])
