"""A folder that something else carries between machines."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from engram_core import paths
from engram_core.sync.transport import ROOT, Unreachable, Unreadable


class Folder:
    def __init__(self, target: str) -> None:
        self._root = Path(target, ROOT)

    def create(self) -> None:
        with self._reaching():
            self._root.parent.mkdir(exist_ok=True)
            _make_like_its_parent(self._root)

    def is_empty(self) -> bool:
        return not self._root.exists()

    def listing(self) -> dict[str, str]:
        found = {}
        with self._reaching():
            os.listdir(self._root)  # an unmounted share must not pass for an empty target
            for file in self._root.glob("*/*/*"):
                with suppress(FileNotFoundError):
                    stat = file.stat()
                    found[file.relative_to(self._root).as_posix()] = f"{stat.st_size} {stat.st_mtime_ns}"
        return found

    def read(self, name: str, most: int) -> bytes:
        if not os.path.isfile(path := self._root / name):
            raise FileNotFoundError(name)
        try:
            with path.open("rb") as file:
                return file.read(min(most, os.fstat(file.fileno()).st_size))
        except OSError as error:
            raise Unreadable(f"cannot be read ({error.strerror})") from None

    def publish(
        self, files: Mapping[str, bytes], remove: Collection[str], forget_history: bool = False
    ) -> None:
        with self._reaching():
            for name, data in files.items():
                path = self._root / name
                for folder in (path.parent.parent, path.parent):
                    _make_like_its_parent(folder)
                temporary = path.with_name(".writing")  # a killed sync's is used again
                with temporary.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                with suppress(PermissionError):
                    temporary.chmod(path.parent.stat().st_mode & 0o666)
                paths.replace(str(temporary), str(path))
            for name in remove:
                (self._root / name).unlink(missing_ok=True)

    def drop_cache(self) -> None:
        pass

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unreachable(f"{error.strerror}; check that the folder is mounted and writable") from None


def _make_like_its_parent(folder: Path) -> None:
    """Engram's own umask would lock teammates out of a shared folder."""
    if not folder.exists():
        folder.mkdir(exist_ok=True)
        with suppress(PermissionError):
            folder.chmod(folder.parent.stat().st_mode & 0o7777)
