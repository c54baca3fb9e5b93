"""What sync needs of a target: to list, read and write its files. `folder` and `git` provide it."""

from collections.abc import Collection, Mapping
from typing import Protocol

from engram_core.errors import Unavailable

ROOT = "engram-sync"  # the folder in a target that holds all of Engram's files


class Unreachable(Unavailable):
    """The target cannot be used now."""


class Unreadable(Unreachable):
    """One file of the target cannot be read."""


class Transport(Protocol):
    """A name is a path under `ROOT`: KEY_ID/DEVICE/FILE. Each method may raise Unreachable."""

    def listing(self) -> dict[str, str]:
        """Returns every file's name, with a stamp that changes when its content does."""

    def read(self, name: str, most: int) -> bytes:
        """Returns a file's first bytes. Raises FileNotFoundError if it has gone since it was listed."""

    def publish(
        self, files: Mapping[str, bytes], remove: Collection[str], forget_history: bool = False
    ) -> None:
        """Writes and removes files. Each appears whole, and none is removed before all are there."""

    def drop_cache(self) -> None:
        """Deletes any local copy of the target, which may hold files that a snapshot has replaced."""
