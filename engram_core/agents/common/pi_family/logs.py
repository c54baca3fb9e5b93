"""Where a session's entries lie, and how to read them from a position."""

from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, Protocol

from engram_core import limits
from engram_core.agents.common import jsonlines
from engram_core.agents.common.fields import Json, first_text
from engram_core.agents.common.protocol import Stamp
from engram_core.agents.common.reading import file_stamp

_CHECKED_BYTES = 2048
_TYPICAL_LINE = 4096


class Placed(NamedTuple):
    start: int
    end: int  # where the next one starts
    size: int  # in bytes
    entry: Json  # empty if it cannot be read


class Log(Protocol):
    def stamp(self) -> Stamp: ...

    def entries(self, start: int) -> Iterator[Placed]:
        """Yields the entries from this position on."""

    def hash_before(self, position: int) -> str:
        """Returns a hash of what comes just before the position, by which a rewritten log is noticed."""

    def position_before(self, position: int, records: int) -> int:
        """Returns where an entry starts that lies about so many records before the position, or else 0."""


class FileLog:
    """A JSON Lines file. A position is in bytes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def stamp(self) -> Stamp:
        return file_stamp(self._path)

    def entries(self, start: int) -> Iterator[Placed]:
        limit = limits.TRANSCRIPT_LINE
        with self._path.open("rb") as file:
            file.seek(start)
            while line := file.readline(limit + 1):
                entry = entry_in(line)
                end = start + len(line)
                while len(line) > limit and not line.endswith(b"\n"):
                    line = file.readline(limit + 1)
                    end += len(line)
                if not entry and not line.endswith(b"\n"):
                    return  # it is still being written
                if end - start > limit or not line.isspace():
                    yield Placed(start, end, end - start, entry)
                start = end

    def hash_before(self, position: int) -> str:
        length = min(position, _CHECKED_BYTES)
        with self._path.open("rb") as file:
            file.seek(position - length)
            return short_hash(file.read(length))

    def position_before(self, position: int, records: int) -> int:
        guess = position - records * _TYPICAL_LINE
        if guess <= 0:
            return 0
        with self._path.open("rb") as file:
            file.seek(guess - 1)
            piece = file.readline(_TYPICAL_LINE)
            while piece and not piece.endswith(b"\n"):
                piece = file.readline(_TYPICAL_LINE)
            return file.tell()


def entry_in(data: bytes) -> Json:
    """Returns the object in the data, or an empty one if that is damaged or too large."""
    if len(data) > limits.TRANSCRIPT_LINE:
        return {}
    if len(data) >= jsonlines.MOST_BRACKETS and jsonlines.has_too_many_brackets(data):
        return {}
    return jsonlines.as_object(data)


def short_hash(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


def is_header(entry: Json) -> bool:
    return entry.get("type") == "session" and bool(first_text(entry, "id")) and "timestamp" in entry


def header_of(log: Log) -> Json:
    """Returns the session's header, or an empty object if it has none."""
    for placed in log.entries(0):
        return placed.entry if is_header(placed.entry) else {}
    return {}


def is_among_openclaws_files(file: Path) -> bool:
    """Its earlier releases wrote files like Pi's, in `agents/AGENT/sessions/`."""
    return file.match("agents/*/sessions/*")
