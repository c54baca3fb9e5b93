"""Reads JSON files as agents write them: a value on each line or one document, and at times damaged."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec

from engram_core import limits
from engram_core.agents.common.fields import Json
from engram_core.text.regexes import regex

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
MOST_BRACKETS = 500_000  # on one line; each may become an object in memory

_MOST_VALUES_ON_A_LINE = 20
_MOST_ENTRIES_BEFORE_OPENING = 5
_DAMAGED_LINE = b"damaged\n"  # it is not JSON, so it counts as one line that cannot be read
_SURROGATE = regex("[\ud800-\udfff]")


def repaired(line: bytes) -> Iterator[bytes]:
    """Yields each value on the line as valid JSON. Raises ValueError if the line is beyond repair.

    Agents write lone surrogates, which msgspec refuses, and at times two objects on one line.
    """
    import json  # few lines need it

    rest = line.decode("utf-8-sig", "replace").strip()
    count = 0
    while rest:
        count += 1
        if count > _MOST_VALUES_ON_A_LINE:
            raise ValueError("too many values on one line")
        value, end = json.JSONDecoder().raw_decode(rest)
        text = json.dumps(value, ensure_ascii=False)
        yield _SURROGATE.sub("\ufffd", text).encode()
        rest = rest[end:].lstrip()


def _decode_objects(data: bytes) -> list[Json] | None:
    """Returns the objects in the data, or None if it cannot be read."""
    try:
        try:
            values = [msgspec.json.decode(data)]
        except ValueError:
            values = [msgspec.json.decode(part) for part in repaired(data)]
    except (ValueError, RecursionError):
        return None
    return [value for value in values if isinstance(value, dict)]


def as_object(value: object) -> Json:
    """Returns the object that `value` is, or that it holds as JSON text, or else an empty one."""
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        value = value.encode()
    if not isinstance(value, bytes):
        return {}
    objects = _decode_objects(value)
    return objects[0] if objects else {}


def read_document(path: Path) -> Json:
    """Returns the one object that the file holds. Raises OSError if the file is too large."""
    if path.stat().st_size > limits.TRANSCRIPT_DOCUMENT:
        raise OSError(0, f"over the limit of {limits.TRANSCRIPT_DOCUMENT // 2**20} MiB")
    return as_object(path.read_bytes())


def read_objects(path: Path) -> Iterator[Json | None]:
    """Yields the file's objects, and None for each line that cannot be read.

    A last line that is still being written is left out.
    """
    for _, entry in read_placed(path):
        yield entry


def read_placed(path: Path, start: int = 0) -> Iterator[tuple[int, Json | None]]:
    """Does what `read_objects` does from a position on, and gives each object's position in bytes.

    That is 0 where reading cannot start: in a compressed file, and within a line.
    """
    is_plain = path.suffix != ".zst"
    for position, line in _lines(path, start):
        if not is_plain:
            position = 0
        elif position == 0 and _opens_a_document(line):
            yield 0, read_document(path)
            return
        is_too_long = len(line) > limits.TRANSCRIPT_LINE
        # A short line cannot have too many brackets, which saves counting them.
        if is_too_long or (len(line) >= MOST_BRACKETS and has_too_many_brackets(line)):
            yield position, None
            continue
        objects = _decode_objects(line)
        if objects is not None:
            for entry in objects:
                yield position, entry
                position = 0
        elif line.endswith(b"\n"):
            yield position, None


def has_too_many_brackets(line: bytes) -> bool:
    return line.count(b"{") + line.count(b"[") > MOST_BRACKETS


def _opens_a_document(first_line: bytes) -> bool:
    """Returns whether the line is a lone `{`, with which an indented document starts."""
    return first_line[:10].removeprefix(BYTE_ORDER_MARK).strip() == b"{"


def opening(path: Path) -> Json:
    """Returns the file's first object, by which its format is recognised, or else an empty one."""
    for entry in islice(read_objects(path), _MOST_ENTRIES_BEFORE_OPENING):
        if entry:
            return entry
    return {}


def _lines(path: Path, start: int) -> Iterator[tuple[int, bytes]]:
    """Yields the lines of a file, which may be compressed, each after its position."""
    if path.suffix != ".zst":
        with path.open("rb") as file:
            if start:
                file.seek(start)
            yield from _bounded_lines(file, start)
        return
    zstd = zstd_module()
    with zstd.open(path) as file:
        try:
            yield from _bounded_lines(file, 0)
        except (EOFError, zstd.ZstdError):
            yield 0, _DAMAGED_LINE


def _bounded_lines(file: IO[bytes], position: int) -> Iterator[tuple[int, bytes]]:
    """A line that is over the limit is cut a byte after it, and its rest is skipped."""
    limit = limits.TRANSCRIPT_LINE
    while line := file.readline(limit + 1):
        yield position, line
        position += len(line)
        while len(line) > limit and not line.endswith(b"\n"):
            line = file.readline(limit + 1)
            position += len(line)
        if not line.endswith(b"\n"):
            return  # what is written from now on is the rest of this line


def zstd_module() -> Any:
    """Imports Zstandard, which is in the standard library from Python 3.14 on."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
