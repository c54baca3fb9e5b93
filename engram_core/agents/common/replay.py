"""Reads a transcript whose entries make sense only after the earlier ones, or that is revised in place.

Its cursor holds the number of records that were handed on, a hash of them, and `bookmarks` from which
parsing can go on. Without a bookmark that still holds, it is parsed from its start.
"""

from _blake2 import blake2b  # `hashlib` is slow to import
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from engram_core.agents.common.bookmarks import Bookmark, Bookmarks, ReachesBack, Trail, seal_of, unpack
from engram_core.agents.common.fields import Json
from engram_core.agents.common.protocol import DEFAULT_BATCH_BYTES, Stamp
from engram_core.agents.common.reading import file_stamp, mark_as_subagents
from engram_core.model.transcript import Batch, Cursor, Record, Withdrawal

UNKNOWN_FOLDER = "unknown-folder"

_TYPICAL_RECORD_BYTES = 4096
_FEWEST_RECORDS_IN_A_BATCH = 200
_MOST_BOOKMARKS_TRIED = 8  # for one that still holds
_MOST_STEPS_BACK = 3  # to an earlier bookmark; the next is to the start
_CHAINED = "chain:"  # starts a cursor's check, except one that 0.6.1 made


class ReplayReader:
    """The base class of readers that replay. `protocol.Transcripts` describes the members.

    A subclass overrides at least `history`, `sessions_in`, and `replay` or, to read only what is new,
    `replay_from`. The class itself finds nothing, so it is the reader for an agent without transcripts.
    """

    has_own_times = True
    deletes_abandoned = False
    skips_unchanged = False  # whether nothing can be new while the stamp stays the same

    def replay(self, path: Path) -> Iterator[Record | None]:
        """Yields every record from the start of the transcript, and None for an entry that cannot be read."""
        return iter(())

    def replay_from(self, path: Path, trail: Trail) -> Iterator[Record | None]:
        """Does what `replay` does, from the trail's start, and offers the trail bookmarks."""
        return self.replay(path)

    def holds(self, path: Path, mark: Bookmark) -> bool:
        """Returns whether the transcript is still the same up to the bookmark."""
        return seal_of(path, mark.position) == mark.seal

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
        stamp = self.stamp(path)
        known = unpack(cursor.bookmarks)
        if self.skips_unchanged and known.stamp == stamp and known.check == cursor.check:
            yield Batch([], cursor, skipped_lines=0, size=stamp.revision)
            return

        batch_length = max(batch_bytes // _TYPICAL_RECORD_BYTES, _FEWEST_RECORDS_IN_A_BATCH)
        marks = self._that_hold(path, known.up_to(cursor.offset))
        steps_back = 0
        while True:
            try:
                for batch in self._batches(path, cursor, known, marks, stamp, batch_length):
                    if subagent:
                        for record in batch.records:
                            mark_as_subagents(record)
                    cursor = batch.cursor
                    yield batch
                return
            except ReachesBack as reach:
                steps_back += 1
                marks = self._that_hold(path, _before(reach, marks, steps_back))

    def outline(self, path: Path, cursor: Cursor) -> Iterator[Record]:
        for batch in self.read(path, cursor):
            yield from batch.records

    def cursor_before(self, path: Path, offset: int, records: int, known: Cursor) -> Cursor:
        marks = unpack(known.bookmarks).up_to(offset - records)
        if not marks:
            return Cursor()
        return Cursor(marks[-1].count, _CHAINED + marks[-1].chain.hex(), known.bookmarks)

    def read_at(self, path: Path, offsets: list[int], cursor: Cursor) -> Iterator[Record]:
        known = unpack(cursor.bookmarks)
        left = sorted(set(offsets))
        while left:
            records, covered = self._records_around(path, left, known)
            yield from records
            left = [offset for offset in left if offset >= covered]

    def _records_around(self, path: Path, offsets: list[int], known: Bookmarks) -> tuple[list[Record], int]:
        """Returns the wanted records up to the bookmark after the first, and the offset that is next."""
        marks = known.up_to(offsets[0])
        following = known.marks[len(marks) : len(marks) + 1]
        covered = following[0].count if following else offsets[-1] + 1
        end = following[0].position if following and self.holds(path, following[0]) else 0
        wanted = {offset for offset in offsets if offset < covered}
        steps_back = 0
        while True:
            trail = Trail(self._that_hold(path, marks), known.names, end)
            try:
                entries = islice(self._entries(path, trail), max(wanted) + 1 - trail.count)
                return [record for record in entries if record and record.offset in wanted], covered
            except ReachesBack as reach:
                steps_back += 1
                marks = _before(reach, marks, steps_back)

    def _that_hold(self, path: Path, marks: list[Bookmark]) -> list[Bookmark]:
        """Returns the bookmarks without those at the end that no longer hold."""
        for length in range(len(marks), 0, -1)[:_MOST_BOOKMARKS_TRIED]:
            if self.holds(path, marks[length - 1]):
                return marks[:length]
        return []

    def _batches(
        self, path: Path, cursor: Cursor, known: Bookmarks, marks: list[Bookmark], stamp: Stamp, length: int
    ) -> Iterator[Batch]:
        if not cursor.check.startswith(_CHAINED):
            marks = []
        trail = Trail(marks, known.names)
        entries = self._entries(path, trail)
        has_changed = not _skip_to(cursor, entries, trail)
        if has_changed:
            # Bookmarks vouch for what came before them only to the cursor that they were made with.
            trail = Trail(marks if known.check == cursor.check else [], known.names)
            entries = self._entries(path, trail)

        while True:
            taken = list(islice(entries, length))
            is_last = len(taken) < length
            records = [record for record in taken if record is not None]
            unreadable = len(taken) - len(records)
            may_withdraw = (has_changed and self.deletes_abandoned) or _has_withdrawal(records)
            if is_last:
                records += trail.closing_records
            end = _cursor_at(path, trail, stamp if is_last else None)
            yield Batch(records, end, unreadable, stamp.revision, may_withdraw)
            if is_last:
                return

    def _entries(self, path: Path, trail: Trail) -> Iterator[Record | None]:
        for record in self.replay_from(path, trail):
            if record is not None:
                record.offset = trail.count
            trail.advance(_hashed_text(record).encode())
            yield record


def _before(reach: ReachesBack, marks: list[Bookmark], steps_back: int) -> list[Bookmark]:
    """Returns the bookmarks that come before the entry that was reached for."""
    if steps_back > _MOST_STEPS_BACK:
        return []
    return [mark for mark in marks if mark.names_end <= reach.name_at]


def _skip_to(cursor: Cursor, entries: Iterator[Record | None], trail: Trail) -> bool:
    """Takes the entries before the cursor, and returns whether they are the ones that it was made of."""
    if not cursor.offset:
        return True
    skipped = islice(entries, cursor.offset - trail.count)
    if cursor.check.startswith(_CHAINED):
        deque(skipped, maxlen=0)
        check = _check_of(trail)
    else:
        hashed = blake2b(digest_size=8)
        for record in skipped:
            hashed.update(_hashed_text(record).encode())
        check = hashed.hexdigest()
    return trail.count == cursor.offset and check == cursor.check


def _check_of(trail: Trail) -> str:
    return _CHAINED + trail.chain.hex()


def _cursor_at(path: Path, trail: Trail, stamp: Stamp | None) -> Cursor:
    for mark in trail.marks:
        if mark.position and not mark.seal:
            mark.seal = seal_of(path, mark.position)
    check = _check_of(trail)
    bookmarks = Bookmarks(check=check, stamp=stamp, marks=trail.marks, names=trail.names)
    return Cursor(trail.count, check, msgspec.msgpack.encode(bookmarks))


def _has_withdrawal(records: list[Record]) -> bool:
    return any(type(record.items[0]) is Withdrawal for record in records)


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
