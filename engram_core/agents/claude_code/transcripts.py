"""Finding Claude Code's transcripts and reading them from a cursor, in bounded memory."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from engram_core.agents.claude_code import records
from engram_core.model import Batch, Cursor, Record

LONGEST_LINE = 64 * 2**20  # a pasted image makes a line of a few MB
_CHECKED_BYTES = 2048
_SURROGATE = re.compile("[\ud800-\udfff]")
_SESSION_ID = re.compile(rb'"sessionId": ?"([^"]+)"')


def is_subagent_file(path: Path) -> bool:
    return path.name.startswith("agent-") or "subagents" in path.parts[-4:-1]


def session_id(path: Path) -> str:
    return path.stem


def find(folder: Path) -> list[Path]:
    """The main transcripts under a folder."""
    return [path for path in folder.rglob("*.jsonl") if not is_subagent_file(path) and path.is_file()]


def subagent_files(transcript: Path) -> list[Path]:
    """In the session's own folder since Claude Code 2.1, and beside the transcript before."""
    nested = (transcript.parent / transcript.stem / "subagents").rglob("agent-*.jsonl")
    beside = [path for path in transcript.parent.glob("agent-*.jsonl") if _parent_id(path) == transcript.stem]
    # A compaction helper's file is a copy of its parent's history.
    return sorted(path for path in (*nested, *beside) if not path.name.startswith("agent-acompact"))


@cache
def _parent_id(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        found = _SESSION_ID.search(file.read(2**18))
    return found[1].decode(errors="replace") if found else ""


def read(path: Path, cursor: Cursor, subagent: bool = False, batch_bytes: int = 2**23) -> Iterator[Batch]:
    """From the cursor, or from the start where the file no longer matches it. Yields at least once."""
    with path.open("rb", buffering=2**20) as file:
        offset = cursor.offset if _check(file, cursor.offset) == cursor.check else 0
        file.seek(offset)
        batch, batch_start = Batch([], cursor, 0), offset
        while line := file.readline(LONGEST_LINE):
            too_long = len(line) == LONGEST_LINE
            while too_long and line and not line.endswith(b"\n"):
                line = file.readline(2**20)
            found = None if too_long else _parse(line)
            if found is None and not line.endswith(b"\n"):
                break  # still being written
            for record in found or ():
                record.offset = offset
            offset = file.tell()
            batch.skipped_lines += found is None
            batch.records += map(records.as_subagent, found or ()) if subagent else found or ()
            if offset - batch_start >= batch_bytes:
                batch.cursor = Cursor(offset, _check(file, offset))
                yield batch
                batch, batch_start = Batch([], cursor, 0), offset
        batch.cursor = Cursor(offset, _check(file, offset))
        yield batch


def read_at(path: Path, offsets: list[int]) -> Iterator[Record]:
    with path.open("rb") as file:
        for offset in offsets:
            file.seek(offset)
            yield from _parse(file.readline(LONGEST_LINE)) or ()


def _check(file: BinaryIO, offset: int) -> str:
    size = min(offset, _CHECKED_BYTES)
    ends = os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, offset - size)
    return blake2b(ends, digest_size=8).hexdigest()


def _parse(line: bytes) -> list[Record] | None:
    """None where the line cannot be read."""
    try:
        try:
            found = [records.parse(line)]
        except ValueError:
            found = [records.parse(part) for part in _repaired(line)]
    except (ValueError, RecursionError):
        return None
    return [record for record in found if record]


def _repaired(line: bytes) -> Iterator[bytes]:
    """Claude Code writes lone surrogates, which msgspec refuses, and at times two objects on one line."""
    rest = line.decode("utf-8-sig", "replace").strip()
    while rest:
        value, end = json.JSONDecoder().raw_decode(rest)
        yield _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()
        rest = rest[end:].lstrip()
