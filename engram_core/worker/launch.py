"""A worker's first steps, on the standard library: get the environment, wait for the worker lock, start.

Its arguments are the data folder, the lock that it holds while it waits, and the occasion.
Where the environment is built on this very interpreter, the worker goes on in the same process.
"""

import gc
import os
import sys

from engram_core import paths
from engram_core.app import runtime
from engram_core.data_folder import DataFolder
from engram_core.errors import EngramError, with_command
from engram_core.system import finder, locks, processes
from engram_core.system.notices import Notices


def main() -> None:
    gc.disable()  # until the worker sets its own pace
    folder = DataFolder(sys.argv[1])
    waiting_lock = locks.from_argument(sys.argv[2])
    at_start = sys.argv[3] == "start"
    if waiting_lock is None:
        return  # another worker is waiting already
    processes.leave_the_session()
    locks.sign(waiting_lock)
    os.chdir("/")  # so that it holds on to no project's folder

    try:
        python = runtime.prepare_for_worker(folder, retry_now=at_start)
    except (EngramError, OSError) as error:
        text = f"{error}. Sessions are kept, and it is tried again at the next start."
        Notices(folder).post("environment", with_command(text, folder.command()))
        return

    worker_lock = locks.acquire(folder.lock_path(locks.WORKER))
    locks.sign(worker_lock)
    os.close(waiting_lock)
    if runtime.enter(python):
        finder.install()
        from engram_core.worker.main import run  # only now, so that a worker in line stays small

        run(folder)
    os.set_inheritable(worker_lock, True)
    command = paths.python_command(python, "engram_core.worker.main")
    processes.replace_with([*command, folder.path, str(worker_lock)])
