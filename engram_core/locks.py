"""OS locks, which vanish with their holder. A lock is a descriptor, so it can pass to a child."""

import fcntl
import os

from engram_core import paths

WORKER = "worker"
WAITING = "waiting-"


def lock_path(name: str) -> str:
    return paths.data(paths.RUN, f"{name}.lock")


def _open(path: str) -> int:
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        paths.make_folder(os.path.dirname(path))
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def acquire(path: str) -> int:
    descriptor = _open(path)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.ftruncate(descriptor, 0)
    return descriptor


def try_acquire(path: str) -> int | None:
    descriptor = _open(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    os.ftruncate(descriptor, 0)
    return descriptor


def sign(descriptor: int) -> None:
    """Leaves this process's id in the lock. Taking a lock wipes it, so a held lock names no stranger."""
    os.pwrite(descriptor, str(os.getpid()).encode(), 0)


def worker_locks() -> list[str]:
    """The locks of the workers in line, then that of the one at work."""
    names = paths.names_in(paths.data(paths.RUN))
    waiting = [paths.data(paths.RUN, name) for name in names if name.startswith(WAITING)]
    return [*waiting, lock_path(WORKER)]


def take_turn_after_workers() -> int:
    """The worker lock, once every worker that was at work or in line has finished."""
    *in_line, at_work = worker_locks()
    for path in in_line:
        os.close(acquire(path))
    return acquire(at_work)
