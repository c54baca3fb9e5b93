"""Finds Claude Code's transcripts and reads them from a byte offset, in bounded memory.

The module itself is the reader: `common.protocol.Transcripts` describes its public functions.
"""

import os
from _blake2 import blake2b  # `hashlib` is slow to import
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from engram_core import limits
from engram_core.agents.claude_code import config, records, subagents
from engram_core.agents.claude_code.branches import Thread
from engram_core.agents.claude_code.subagents import is_subagent_file
from engram_core.agents.common import jsonlines
from engram_core.agents.common.fields import Json
from engram_core.agents.common.protocol import DEFAULT_BATCH_BYTES, Stamp
from engram_core.agents.common.reading import file_stamp, mark_as_subagents
from engram_core.model.transcript import Batch, Cursor, Record, Withdrawal

has_own_times = True
deletes_abandoned = False

_USUAL_LINE = 2**20  # bytes; a longer line is measured before it is held in memory
_LARGEST_BUFFER = 2**19  # a line that crosses its end is read far more slowly
_TYPICAL_LINE = 4096
_CHECKED_BYTES = 2048
_LONGEST_TIP = 100
_UNKNOWN_TIP = "unknown"

_Parser = Callable[[bytes], Record | None]


def history() -> list[Path]:
    return [Path(config.history_dir())]


def sessions_in(file: Path, opening: Json) -> list[Path] | None:
    # A transcript can start with any kind of line. So this reader is asked last, and takes any .jsonl file.
    if file.suffix != ".jsonl":
        return None
    if is_subagent_file(file):
        return []
    return [file]


def session_id(path: Path) -> str:
    return path.stem


def folder(path: Path, known: Sequence[str]) -> str:
    return path.parent.name


def subagent_files(path: Path) -> list[Path]:
    return subagents.files_of(path)


def stamp(path: Path) -> Stamp:
    return file_stamp(path)


def read(
    path: Path, cursor: Cursor, subagent: bool = False, batch_bytes: int = DEFAULT_BATCH_BYTES
) -> Iterator[Batch]:
    thread = Thread()
    return _read(path, cursor, partial(records.parse, thread), thread, subagent, batch_bytes)


def outline(path: Path, cursor: Cursor) -> Iterator[Record]:
    from engram_core.agents.claude_code.outline import Outliner  # only a survey needs it

    outliner = Outliner(is_resumed=cursor.offset > 0)
    for batch in _read(
        path, cursor, outliner.parse, Thread(), subagent=False, batch_bytes=DEFAULT_BATCH_BYTES
    ):
        yield from batch.records
    if abandoned := outliner.abandoned_keys():
        yield Record(key=None, items=[Withdrawal(abandoned)])


def _read(
    path: Path, cursor: Cursor, parse: _Parser, thread: Thread, subagent: bool, batch_bytes: int
) -> Iterator[Batch]:
    with path.open("rb", buffering=min(batch_bytes, _LARGEST_BUFFER)) as file:
        size = os.fstat(file.fileno()).st_size
        offset = _start_offset(file, cursor)
        if offset:
            thread.resume(_tip_in(cursor))
        file.seek(offset)
        batch = Batch(records=[], cursor=cursor, skipped_lines=0, size=size)
        batch_end = offset + batch_bytes

        while line := file.readline(_USUAL_LINE):
            length = len(line)
            is_complete = line.endswith(b"\n")
            if length == _USUAL_LINE and not is_complete:
                line, length, is_complete = _read_long_line(file, offset)

            line_records = _parse(line, parse) if line else None
            if line_records is not None:
                for record in line_records:
                    record.offset = offset
                    if subagent:
                        mark_as_subagents(record)
                    batch.records.append(record)
            elif is_complete:
                batch.skipped_lines += 1
            else:
                break  # the line is still being written

            offset += length
            if offset >= batch_end:
                yield _finished(batch, file, offset, thread)
                batch = Batch(records=[], cursor=cursor, skipped_lines=0, size=size)
                batch_end = offset + batch_bytes

        yield _finished(batch, file, offset, thread)


def _finished(batch: Batch, file: BinaryIO, offset: int, thread: Thread) -> Batch:
    # The check ends in the thread's tip, by which the next read tells whether its prompt follows on.
    batch.cursor = Cursor(offset, check=f"{_hash_before(file, offset)} {thread.tip[:_LONGEST_TIP]}")
    batch.may_withdraw = thread.may_have_branched
    thread.may_have_branched = False
    return batch


def _tip_in(cursor: Cursor) -> str:
    _, space, tip = cursor.check.partition(" ")
    return tip if space else _UNKNOWN_TIP  # an earlier version's cursor has none


def cursor_before(path: Path, offset: int, records: int, known: Cursor) -> Cursor:
    position = offset - records * _TYPICAL_LINE
    if position <= 0:
        return Cursor()
    with path.open("rb") as file:
        start = _start_of_line(file, position)
        return Cursor(start, check=_hash_before(file, start))


def _start_of_line(file: BinaryIO, position: int) -> int:
    while position > 0:
        length = min(position, _TYPICAL_LINE)
        position -= length
        file.seek(position)
        newline = file.read(length).rfind(b"\n")
        if newline >= 0:
            return position + newline + 1
    return 0


def read_at(path: Path, offsets: list[int], cursor: Cursor) -> Iterator[Record]:
    parse = partial(records.parse, Thread())
    with path.open("rb") as file:
        for offset in offsets:
            line_records = _parse(_read_long_line(file, offset).content, parse)
            if line_records:
                yield from line_records


def _start_offset(file: BinaryIO, cursor: Cursor) -> int:
    """Returns the cursor's offset, or 0 if the file has been rewritten since the cursor was made."""
    if cursor.offset and _hash_before(file, cursor.offset) == cursor.check.partition(" ")[0]:
        return cursor.offset
    return 0


def _hash_before(file: BinaryIO, offset: int) -> str:
    """Returns a hash of the first and last bytes before the offset.

    The file is left at the offset, so that reading can go on.
    """
    length = min(offset, _CHECKED_BYTES)
    file.seek(0)
    first_bytes = file.read(length)
    file.seek(offset - length)
    last_bytes = file.read(length)
    return blake2b(first_bytes + last_bytes, digest_size=8).hexdigest()


class _LongLine(NamedTuple):
    content: bytes  # empty if the line is too large to parse
    length: int  # in the file
    is_complete: bool


def _read_long_line(file: BinaryIO, start: int) -> _LongLine:
    """Reads the line that begins at `start`. One that is over the limit is never held in memory."""
    file.seek(start)
    piece = file.readline(_USUAL_LINE)
    while piece and not piece.endswith(b"\n"):
        piece = file.readline(_USUAL_LINE)
    length = file.tell() - start
    if length > limits.TRANSCRIPT_LINE:
        # It counts as complete even if it is still being written: the rest will not be JSON either.
        return _LongLine(content=b"", length=length, is_complete=True)

    file.seek(start)
    content = file.read(length)
    if jsonlines.has_too_many_brackets(content):
        content = b""
    return _LongLine(content=content, length=length, is_complete=piece.endswith(b"\n"))


def _parse(line: bytes, parse: _Parser) -> Sequence[Record] | None:
    """Returns the records on the line, or None if it cannot be read."""
    try:
        record = parse(line)
    except ValueError:
        return _parse_repaired(line, parse)
    except (RecursionError, MemoryError):
        return None
    return (record,) if record else ()


def _parse_repaired(line: bytes, parse: _Parser) -> list[Record] | None:
    try:
        parsed = [parse(part) for part in jsonlines.repaired(line)]
    except (ValueError, RecursionError, MemoryError):
        return None
    return [record for record in parsed if record is not None]
