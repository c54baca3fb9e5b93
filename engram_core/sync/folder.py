"""A target that is a folder, which something else carries between machines."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from engram_core import paths
from engram_core.sync.transport import ROOT, Unreachable, Unreadable

_READ_AND_WRITE_BITS = 0o666
_ALL_MODE_BITS = 0o7777


class Folder:
    """A `Transport`."""

    def __init__(self, target: str) -> None:
        self._root = Path(target, ROOT)

    def create(self) -> None:
        with _failing_as_unreachable():
            self._root.parent.mkdir(exist_ok=True)
            _make_folder(self._root)

    def is_empty(self) -> bool:
        return not self._root.exists()

    def listing(self) -> dict[str, str]:
        stamps = {}
        with _failing_as_unreachable():
            os.listdir(self._root)  # an unmounted share must not pass for an empty target
            for path in self._root.glob("*/*/*"):
                try:
                    stat = path.stat()
                except FileNotFoundError:
                    continue
                name = path.relative_to(self._root).as_posix()
                stamps[name] = f"{stat.st_size} {stat.st_mtime_ns}"
        return stamps

    def read(self, name: str, most: int) -> bytes:
        path = self._root / name
        if not os.path.isfile(path):
            raise FileNotFoundError(name)
        try:
            with path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                return file.read(min(most, size))
        except OSError as error:
            raise Unreadable(f"cannot be read ({error.strerror})") from None

    def publish(
        self, files: Mapping[str, bytes], remove: Collection[str], forget_history: bool = False
    ) -> None:
        with _failing_as_unreachable():
            for name, data in files.items():
                _write_whole(self._root / name, data)
            for name in remove:
                (self._root / name).unlink(missing_ok=True)

    def drop_cache(self) -> None:
        """A folder has no cache."""


@contextmanager
def _failing_as_unreachable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreachable(str(error.strerror), "check that the folder is mounted and writable") from None


def _write_whole(path: Path, data: bytes) -> None:
    device_folder = path.parent
    _make_folder(device_folder.parent)
    _make_folder(device_folder)
    temporary = device_folder / ".writing"  # one name, so that what a killed sync left is used again
    with temporary.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    with suppress(PermissionError):
        temporary.chmod(device_folder.stat().st_mode & _READ_AND_WRITE_BITS)
    paths.replace(str(temporary), str(path))


def _make_folder(folder: Path) -> None:
    """Makes it with its parent's mode, as Engram's own umask would lock teammates out of a shared folder."""
    if folder.exists():
        return
    folder.mkdir(exist_ok=True)
    with suppress(PermissionError):
        folder.chmod(folder.parent.stat().st_mode & _ALL_MODE_BITS)
