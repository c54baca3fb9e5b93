"""Starts a worker, unless one is already waiting for its turn. Hooks import this.

A waiting worker holds a waiting lock. It gives that up only once it has the worker lock, and before it reads
the queue. So whatever is recorded while the waiting lock is taken will be seen, and nothing is stranded.
There is a waiting lock for each route, as a worker can only digest through its own.
"""

import os
import sys

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.system import locks, processes
from engram_core.text.strings import fingerprint

ROUTE_VARIABLE = "ENGRAM_SESSION_ROUTE"  # tells a worker the route of the session that started it


def wake_worker(folder: DataFolder, route: str, skip_llm: bool, at_start: bool) -> None:
    waiting_lock = folder.lock_path(locks.WAITING + fingerprint(f"{route} {skip_llm}"))
    occasion = "start" if at_start else "later"
    variables = {ROUTE_VARIABLE: route}
    start_with_lock(folder, waiting_lock, "engram_core.worker.launch", ("-S",), occasion, variables=variables)


def start_with_lock(
    folder: DataFolder,
    path: str,
    module: str,
    flags: tuple[str, ...] = (),
    *arguments: str,
    variables: dict[str, str] | None = None,
) -> None:
    """Runs a module's `main` in a detached process that holds the lock at `path`, unless that is taken.

    `flags` are for the interpreter. The module is given the data folder, the lock and then `arguments`.
    The lock is given as a descriptor, or as its path on Windows, where a child cannot inherit it.
    """
    lock = locks.try_acquire(path)
    if lock is None:
        return
    command = [*paths.python_command(sys.executable, module, *flags), folder.path]
    environment = _environment(folder) | (variables or {})
    if locks.PASS_TO_CHILDREN:
        try:
            os.set_inheritable(lock, True)
            processes.spawn_detached([*command, str(lock), *arguments], environment)
        finally:
            os.close(lock)
    else:
        os.close(lock)  # the process takes it again, or finds that another has
        processes.spawn_detached([*command, path, *arguments], environment)


def _environment(folder: DataFolder) -> dict[str, str]:
    environment = dict(os.environ)
    if folder.is_users_own:
        # The variable may be a relative path, which would name another folder once the process has moved.
        environment["ENGRAM_HOME"] = folder.path
    return environment
