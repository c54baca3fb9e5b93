"""What every editor provides."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

# "stale" is Engram's entry, but out of date. "theirs" is something of the user's in its place.
State = Literal["missing", "current", "stale", "theirs"]


class Editor(Protocol):
    """Edits the text of a file for one entry. Each method raises ValueError if the text does not parse."""

    def state(self, text: str) -> State:
        """Returns what the text has in the entry's place."""

    def add(self, text: str) -> str:
        """Returns the text with the entry, which must be missing."""

    def remove(self, text: str) -> str:
        """Returns the text without the entry, which must be current or stale."""


@dataclass
class Additions:
    """What had to be added around a file's entries, which the file cannot tell when they are removed.

    The receipt stores it by these field names. A JSON value is named by the keys that lead to it.
    """

    made: list[list[str]] = field(default_factory=list)  # values that did not exist
    tight: list[list[str]] = field(default_factory=list)  # values that were written {} or []
    new_paths: list[str] = field(default_factory=list)  # the file itself, and folders above it
