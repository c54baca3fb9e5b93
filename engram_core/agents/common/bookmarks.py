"""Lets a parser go on from the middle of a transcript, and give what it would have given from the start.

A parser offers a *bookmark* wherever it could go on from, and notes the names that later entries may refer
to, such as the ids of calls. If an entry after a bookmark refers to a name from before it, the reading
starts over from an earlier one. Bookmarks are stored, so they hold numbers, ids and hashes, and never text.
"""

from _blake2 import blake2b  # `hashlib` is slow to import
from bisect import bisect_right
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import msgspec

from engram_core import __version__
from engram_core.model.transcript import Record

_HASH_BYTES = 8
_SEALED_BYTES = 2048
_FEWEST_RECORDS_APART = 10

_State = TypeVar("_State")


class Bookmark(msgspec.Struct, array_like=True, gc=False):
    """A place between two entries. Without arguments, it is the transcript's start."""

    count: int = 0  # of the records before it
    chain: bytes = b""  # their hash
    names_end: int = 0  # how many bytes of the names were noted before it
    position: int = 0  # in bytes, if the transcript is a file
    state: bytes = b""  # the parser's own; empty at the start
    seal: bytes = b""  # see `seal_of`

    def state_as(self, kind: type[_State]) -> _State:
        return msgspec.msgpack.decode(self.state, type=kind)


class Bookmarks(msgspec.Struct, array_like=True):
    """All of one transcript's, as a cursor carries them."""

    version: str = __version__  # another release may parse differently
    check: str = ""  # of the cursor that they were made with
    stamp: tuple[int, float] | None = None  # the transcript's, if it was read to its end
    marks: list[Bookmark] = []
    names: bytes = b""  # a hash of each, in order

    def up_to(self, count: int) -> list[Bookmark]:
        """Returns those with at most so many records before them."""
        return self.marks[: bisect_right(self.marks, count, key=attrgetter("count"))]


def unpack(packed: bytes) -> Bookmarks:
    """Returns none for those that are damaged, or that another release made."""
    try:
        bookmarks = msgspec.msgpack.decode(packed, type=Bookmarks)
    except ValueError:
        return Bookmarks()
    return bookmarks if bookmarks.version == __version__ else Bookmarks()


def seal_of(path: Path, position: int) -> bytes:
    """Returns a hash of a file's first bytes and of those before the position, which a rewrite changes."""
    length = min(position, _SEALED_BYTES)
    with path.open("rb", buffering=0) as file:
        first_bytes = file.read(length)
        file.seek(position - length)
        return _hash(first_bytes + file.read(length))


class ReachesBack(Exception):
    """An entry depends on one before the bookmark: the one that noted this name, or by default any."""

    def __init__(self, name_at: int = -1) -> None:
        self.name_at = name_at


class Trail:
    """One pass over a transcript, from the last of the `marks`, or without any from its start."""

    def __init__(self, marks: list[Bookmark] | None = None, names: bytes = b"", end: int = 0) -> None:
        self.marks = list(marks or [])
        self.start = self.marks[-1] if self.marks else Bookmark()
        self.end = end  # if it is not 0, nothing is wanted from this position on
        self.count = self.start.count
        self.chain = self.start.chain
        self.closing_records: list[Record] = []  # without keys; they always come last, so none is counted
        self._earlier_names = names[: self.start.names_end]
        self._new_names = bytearray()
        self._times_noted: dict[bytes, int] = {}  # on this pass

    @property
    def is_resumed(self) -> bool:
        return bool(self.start.state)

    @property
    def names(self) -> bytes:
        return self._earlier_names + self._new_names

    def offer(self, position: int, state: object) -> None:
        """Makes a bookmark. The parser must have yielded every record before it, and none after it.

        The newest is always kept, and the others only some records apart.
        """
        marks = self.marks
        if not self.count or (self.count, position) == (self.start.count, self.start.position):
            return
        if len(marks) > 1 and marks[-1].count - marks[-2].count < _FEWEST_RECORDS_APART:
            marks.pop()
        names_end = len(self._earlier_names) + len(self._new_names)
        marks.append(Bookmark(self.count, self.chain, names_end, position, msgspec.msgpack.encode(state)))

    def note(self, name: str) -> None:
        """Notes a name that a later entry may refer to."""
        hashed = _hash_of_name(name)
        if hashed not in self._times_noted:
            self._add(hashed)

    def refer_to(self, name: str) -> None:
        """Raises ReachesBack if the name was noted before this pass."""
        if self._earlier_names:
            name_at = self._earlier_names.find(_hash_of_name(name))
            if name_at >= 0:
                raise ReachesBack(name_at)

    def count_in(self, name: str) -> int:
        """Notes the name once more, and returns how often that has been done since the transcript's start."""
        hashed = _hash_of_name(name)
        self._add(hashed)
        return self._earlier_names.count(hashed) + self._times_noted[hashed]

    def advance(self, hashed_text: bytes) -> None:
        """Counts a record that the parser has yielded."""
        self.count += 1
        self.chain = _hash(self.chain + hashed_text)

    def _add(self, hashed: bytes) -> None:
        self._new_names += hashed
        self._times_noted[hashed] = self._times_noted.get(hashed, 0) + 1


def _hash_of_name(name: str) -> bytes:
    return _hash(name.encode(errors="replace"))


def _hash(data: bytes) -> bytes:
    return blake2b(data, digest_size=_HASH_BYTES).digest()
