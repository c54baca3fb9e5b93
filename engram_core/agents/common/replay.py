"""Reading a transcript whose entries make sense only after the earlier ones, or that is revised in place.

It is parsed from its start each time. A cursor counts the records that were handed on, with a hash of them.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import Any

from engram_core.model.transcript import Batch, Cursor, Record, ToolCall, ToolResult

_BYTES_PER_RECORD = 4096
_SMALLEST_BATCH = 200


def file_stamp(path: Path) -> tuple[int, float]:
    try:
        stat = path.stat()
    except OSError:
        return 0, 0
    return (stat.st_size, stat.st_mtime) if S_ISREG(stat.st_mode) else (0, 0)


def as_subagent(record: Record) -> Record:
    """Its "user" is the agent, so only its tool calls count."""
    record.subagent = True
    record.items = [item for item in record.items if isinstance(item, (ToolCall, ToolResult))]
    return record


class Replayed:
    """As it stands, it is the reader for an agent that leaves no transcript."""

    has_own_times = True

    def replay(self, path: Path) -> Iterator[Record | None]:
        """None for an entry that cannot be read."""
        return iter(())

    def history(self) -> list[Path]:
        return []

    def sessions_in(self, file: Path, opening: dict[str, Any]) -> list[Path] | None:
        return None

    def session_id(self, path: Path) -> str:
        return path.stem

    def folder(self, path: Path, known: Sequence[str]) -> str:
        return "unknown-folder"

    def subagent_files(self, path: Path) -> list[Path]:
        return []

    def stamp(self, path: Path) -> tuple[int, float]:
        return file_stamp(path)

    def read(
        self, path: Path, cursor: Cursor, subagent: bool = False, batch_bytes: int = 2**23
    ) -> Iterator[Batch]:
        size, entries, passed = self.stamp(path)[0], self._numbered(path), _Passed()
        for record in islice(entries, cursor.offset):
            passed.add(record)
        if cursor.offset and passed.cursor != cursor:
            entries, passed = self._numbered(path), _Passed()
        most = max(batch_bytes // _BYTES_PER_RECORD, _SMALLEST_BATCH)
        while True:
            taken = list(islice(entries, most))
            for record in taken:
                passed.add(record)
            records = [as_subagent(record) if subagent else record for record in taken if record]
            yield Batch(records, passed.cursor, len(taken) - len(records), size)
            if len(taken) < most:
                return

    def read_at(self, path: Path, offsets: list[int]) -> Iterator[Record]:
        entries = islice(self._numbered(path), max(offsets) + 1)
        return (record for record in entries if record and record.offset in offsets)

    def _numbered(self, path: Path) -> Iterator[Record | None]:
        for offset, record in enumerate(self.replay(path)):
            if record:
                record.offset = offset
            yield record


class _Passed:
    def __init__(self) -> None:
        self._count, self._hash = 0, blake2b(digest_size=8)

    def add(self, record: Record | None) -> None:
        self._count += 1
        self._hash.update(repr(record and (record.key or record.items, type(record.items[0]))).encode())

    @property
    def cursor(self) -> Cursor:
        return Cursor(self._count, self._hash.hexdigest())
