"""Reads a session's log from a cursor, without looking at the entries before it.

A cursor's offset is a position in the log. Its check has a hash of what comes before, and the thread's tips.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from engram_core.agents.common.fields import Json, first_text
from engram_core.agents.common.pi_family.branches import Thread, Tree
from engram_core.agents.common.pi_family.entries import Parser
from engram_core.agents.common.pi_family.logs import FileLog, Log, header_of
from engram_core.agents.common.protocol import DEFAULT_BATCH_BYTES, Stamp
from engram_core.agents.common.replay import UNKNOWN_FOLDER
from engram_core.model.transcript import Batch, Cursor, Record, Withdrawal
from engram_core.text.strings import storable


class LogReader:
    """The base class of both readers. `protocol.Transcripts` describes the members that have no docstring."""

    has_own_times = True
    deletes_abandoned = False

    def log_at(self, path: Path) -> Log:
        """Returns the log of the session that the path names."""
        return FileLog(path)

    def parser_for(self, header: Json) -> Parser:
        """Returns a new parser for the session that has this header."""
        return Parser(first_text(header, "cwd"))

    def session_id(self, path: Path) -> str:
        return first_text(header_of(self.log_at(path)), "id") or path.stem

    def folder(self, path: Path, known: Sequence[str]) -> str:
        return first_text(header_of(self.log_at(path)), "cwd") or UNKNOWN_FOLDER

    def subagent_files(self, path: Path) -> list[Path]:
        return []

    def stamp(self, path: Path) -> Stamp:
        return self.log_at(path).stamp()

    def read(
        self, path: Path, cursor: Cursor, subagent: bool = False, batch_bytes: int = DEFAULT_BATCH_BYTES
    ) -> Iterator[Batch]:
        log = self.log_at(path)
        return self._read(log, _verified(log, cursor), batch_bytes, may_withdraw=False)

    def _read(self, log: Log, cursor: Cursor, batch_bytes: int, may_withdraw: bool) -> Iterator[Batch]:
        size = log.stamp().revision
        parser = self.parser_for(header_of(log))
        thread = Thread(tips=cursor.check.split(" ")[1:])
        batch = Batch([], cursor, skipped_lines=0, size=size, may_withdraw=may_withdraw)
        position = cursor.offset
        tips = thread.tips
        bytes_read = 0
        for placed in log.entries(cursor.offset):
            if thread.goes_back_at(placed.entry):
                if cursor.offset:  # it may return to a branch that was left out, so start again
                    yield from self._read(log, Cursor(), batch_bytes, may_withdraw=True)
                    return
                batch.may_withdraw = True
            if not placed.entry:
                batch.skipped_lines += 1
            if record := parser.record_of(placed.entry):
                record.offset = placed.start
                batch.records.append(record)
            if not parser.open_patches:  # else the next read must see the patch again
                position = placed.end
                tips = thread.tips
            bytes_read += placed.size
            if bytes_read >= batch_bytes:
                batch.cursor = _cursor_at(log, position, tips)
                yield batch
                batch = Batch([], cursor, skipped_lines=0, size=size)
                bytes_read = 0
        batch.cursor = _cursor_at(log, position, tips)
        yield batch

    def outline(self, path: Path, cursor: Cursor) -> Iterator[Record]:
        log = self.log_at(path)
        parser = self.parser_for(header_of(log))
        tree = Tree()
        for placed in log.entries(_verified(log, cursor).offset):
            record = parser.outline_of(placed.entry)
            tree.add(placed.entry, record.key if record else None)
            if record:
                record.offset = placed.start
                yield record
        if abandoned := tree.abandoned_keys():
            yield Record(key=None, items=[Withdrawal(abandoned)])

    def cursor_before(self, path: Path, offset: int, records: int, known: Cursor) -> Cursor:
        log = self.log_at(path)
        return _cursor_at(log, log.position_before(offset, records), tips=[])

    def read_at(self, path: Path, offsets: list[int], cursor: Cursor) -> Iterator[Record]:
        log = self.log_at(path)
        parser = self.parser_for(header_of(log))
        for offset in offsets:
            for placed in islice(log.entries(offset), 1):
                if record := parser.record_of(placed.entry):
                    yield record


def _cursor_at(log: Log, position: int, tips: list[str]) -> Cursor:
    return Cursor(position, check=storable(" ".join([log.hash_before(position), *tips])))


def _verified(log: Log, cursor: Cursor) -> Cursor:
    """Returns the cursor, or one at the start if the log has been rewritten since it was made."""
    if cursor.offset and log.hash_before(cursor.offset) == cursor.check.partition(" ")[0]:
        return cursor
    return Cursor()
