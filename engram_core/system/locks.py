"""OS locks, which vanish with their holder. A lock is a descriptor, so on POSIX it can pass to a child."""

import os
import sys

from engram_core import paths
from engram_core.data_folder import DataFolder

WORKER = "worker"
SYNC_WORKER = "courier"  # the name that a running 0.6.1 knows it by
WAITING = "waiting-"
PASS_TO_CHILDREN = sys.platform != "win32"

if sys.platform == "win32":
    import msvcrt
    import time

    def _lock(descriptor: int, wait: bool) -> bool:
        os.lseek(descriptor, 4096, os.SEEK_SET)  # past the signature, as nobody else can read a locked byte
        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                return True
            except PermissionError:
                if not wait:
                    return False
                time.sleep(0.05)  # its own way of waiting gives up after ten seconds

else:
    import fcntl

    def _lock(descriptor: int, wait: bool) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True


def _open(path: str) -> int:
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        paths.make_folder(os.path.dirname(path))
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def acquire(path: str) -> int:
    descriptor = _open(path)
    _lock(descriptor, wait=True)
    os.ftruncate(descriptor, 0)
    return descriptor


def try_acquire(path: str) -> int | None:
    descriptor = _open(path)
    if not _lock(descriptor, wait=False):
        os.close(descriptor)
        return None
    os.ftruncate(descriptor, 0)
    return descriptor


def sign(descriptor: int) -> None:
    """Leaves this process's id in the lock. Taking a lock wipes it, so a held lock names no stranger."""
    os.lseek(descriptor, 0, os.SEEK_SET)
    try:
        os.write(descriptor, str(os.getpid()).encode())
    except OSError:
        pass  # a full disk: the worker will say so


def worker_locks(folder: DataFolder) -> list[str]:
    """The locks of the workers in line, then that of the one at work."""
    names = paths.names_in(folder.file(paths.RUN))
    waiting = [folder.file(paths.RUN, name) for name in names if name.startswith(WAITING)]
    return [*waiting, folder.lock_path(WORKER)]


def take_turn_after_workers(folder: DataFolder) -> int:
    """The worker lock, once every worker that was at work or in line has finished."""
    *in_line, at_work = worker_locks(folder)
    for path in in_line:
        os.close(acquire(path))
    return acquire(at_work)
