"""Where the sealed files are kept."""

from collections.abc import Collection, Mapping
from typing import Protocol

from engram_core.errors import EngramError

ROOT = "engram-sync"


class Unreachable(EngramError):
    pass


class Unreadable(Unreachable):
    """Of one file."""


class Transport(Protocol):
    """A name is a path under `ROOT`: KEY_ID/DEVICE/FILE. Each method may raise Unreachable."""

    def listing(self) -> dict[str, str]:
        """Every file, with a stamp that changes when its content does."""

    def read(self, name: str, most: int) -> bytes:
        """Its first bytes. Raises FileNotFoundError if it has gone since it was listed."""

    def publish(
        self, files: Mapping[str, bytes], remove: Collection[str], forget_history: bool = False
    ) -> None:
        """Each file appears whole, and none is removed before all are there."""

    def drop_cache(self) -> None:
        """It may hold files that a snapshot has replaced."""
