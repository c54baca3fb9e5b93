"""Reads a transcript whose entries make sense only after the earlier ones, or that is revised in place.

Such a transcript is parsed from its start each time. Its cursor holds the number of records that were handed
on, and a hash of them.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from stat import S_ISREG

from engram_core.agents.common.fields import Json
from engram_core.agents.common.protocol import DEFAULT_BATCH_BYTES, MISSING, Stamp
from engram_core.model.transcript import Batch, Cursor, Record, ToolCall, ToolResult, Withdrawal

UNKNOWN_FOLDER = "unknown-folder"

_TYPICAL_RECORD_BYTES = 4096
_FEWEST_RECORDS_IN_A_BATCH = 200


def file_stamp(path: Path) -> Stamp:
    """Returns the size and the modification time of a regular file, and `MISSING` for anything else."""
    try:
        status = path.stat()
    except OSError:
        return MISSING
    if not S_ISREG(status.st_mode):
        return MISSING
    return Stamp(revision=status.st_size, changed_at=status.st_mtime)


def mark_as_subagents(record: Record) -> None:
    """Marks a subagent's record, and keeps only its tool calls and results: its "user" is the main agent."""
    record.subagent = True
    record.items = [item for item in record.items if isinstance(item, (ToolCall, ToolResult))]


class ReplayReader:
    """The base class of readers that replay. `protocol.Transcripts` describes the members.

    A subclass overrides at least `replay`, `history` and `sessions_in`. The class itself finds nothing, so it
    is the reader for an agent that leaves no transcripts.
    """

    has_own_times = True
    deletes_abandoned = False

    def replay(self, path: Path) -> Iterator[Record | None]:
        """Yields every record from the start of the transcript, and None for an entry that cannot be read."""
        return iter(())

    def history(self) -> list[Path]:
        return []

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        return None

    def session_id(self, path: Path) -> str:
        return path.stem

    def folder(self, path: Path, known: Sequence[str]) -> str:
        return UNKNOWN_FOLDER

    def subagent_files(self, path: Path) -> list[Path]:
        return []

    def stamp(self, path: Path) -> Stamp:
        return file_stamp(path)

    def read(
        self, path: Path, cursor: Cursor, subagent: bool = False, batch_bytes: int = DEFAULT_BATCH_BYTES
    ) -> Iterator[Batch]:
        size = self.stamp(path).revision
        entries = self._replay_with_offsets(path)
        progress = _Progress()
        for record in islice(entries, cursor.offset):
            progress.advance(record)
        has_changed = bool(cursor.offset) and progress.cursor() != cursor
        if has_changed:  # so start again
            entries = self._replay_with_offsets(path)
            progress = _Progress()

        batch_length = max(batch_bytes // _TYPICAL_RECORD_BYTES, _FEWEST_RECORDS_IN_A_BATCH)
        while True:
            taken = list(islice(entries, batch_length))
            for record in taken:
                progress.advance(record)
            records = [record for record in taken if record is not None]
            may_withdraw = (has_changed and self.deletes_abandoned) or _has_withdrawal(records)
            if subagent:
                for record in records:
                    mark_as_subagents(record)
            unreadable = len(taken) - len(records)
            yield Batch(records, progress.cursor(), unreadable, size, may_withdraw)
            if len(taken) < batch_length:
                return

    def outline(self, path: Path, cursor: Cursor) -> Iterator[Record]:
        for batch in self.read(path, cursor):
            yield from batch.records

    def read_at(self, path: Path, offsets: list[int]) -> Iterator[Record]:
        for record in islice(self._replay_with_offsets(path), max(offsets) + 1):
            if record is not None and record.offset in offsets:
                yield record

    def _replay_with_offsets(self, path: Path) -> Iterator[Record | None]:
        for offset, record in enumerate(self.replay(path)):
            if record is not None:
                record.offset = offset
            yield record


def _has_withdrawal(records: list[Record]) -> bool:
    return any(type(record.items[0]) is Withdrawal for record in records)


class _Progress:
    """Counts and hashes the entries that have been read, to make a cursor of them."""

    def __init__(self) -> None:
        self._count = 0
        self._hash = blake2b(digest_size=8)

    def advance(self, record: Record | None) -> None:
        self._count += 1
        self._hash.update(_hashed_text(record).encode())

    def cursor(self) -> Cursor:
        return Cursor(offset=self._count, check=self._hash.hexdigest())


def _hashed_text(record: Record | None) -> str:
    """Returns the text that stands for a record in a cursor's hash.

    The type of the first item is part of it, so that speech which turns into a `Withdrawal` is noticed.
    Cursors are stored, so this exact spelling is a stored format, wherever the classes are defined.
    """
    if record is None:
        return "None"
    identity = record.key or record.items
    first_item_type = type(record.items[0]).__name__
    return f"({identity!r}, <class 'engram_core.model.{first_item_type}'>)"
