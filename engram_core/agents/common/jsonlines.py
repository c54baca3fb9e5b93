"""JSON as agents write it: a value on each line, or one document, and of any shape."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from engram_core import limits

Json = dict[str, Any]

MOST_BRACKETS = 500_000  # each may become an object in memory
_MOST_OBJECTS = 20  # on one line
_SURROGATE = re.compile("[\ud800-\udfff]")


def repaired(line: bytes) -> Iterator[bytes]:
    """Agents write lone surrogates, which msgspec refuses, and at times two objects on one line."""
    rest, objects = line.decode("utf-8-sig", "replace").strip(), 0
    while rest:
        if (objects := objects + 1) > _MOST_OBJECTS:
            raise ValueError
        value, end = json.JSONDecoder().raw_decode(rest)
        yield _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()
        rest = rest[end:].lstrip()


def decode(data: bytes | str) -> list[Json] | None:
    """None where it cannot be read."""
    data = data.encode() if isinstance(data, str) else data
    try:
        try:
            values = [msgspec.json.decode(data)]
        except ValueError:
            values = [msgspec.json.decode(part) for part in repaired(data)]
    except (ValueError, RecursionError):
        return None
    return [value for value in values if isinstance(value, dict)]


def object_in(value: object) -> Json:
    """Given as an object or as JSON text; else an empty one."""
    if isinstance(value, (str, bytes)):
        return next(iter(decode(value) or ()), {})
    return value if isinstance(value, dict) else {}


def document(path: Path) -> Json:
    if path.stat().st_size > limits.TRANSCRIPT_DOCUMENT:
        raise OSError(0, f"over the limit of {limits.TRANSCRIPT_DOCUMENT // 2**20} MiB")
    return object_in(path.read_bytes())


def values(path: Path) -> Iterator[Json | None]:
    """None for a line that cannot be read. A last one that is still being written is left out."""
    for number, line in enumerate(_lines(path)):
        if not number and path.suffix != ".zst" and line[:10].removeprefix(b"\xef\xbb\xbf").strip() == b"{":
            yield document(path)
            return
        is_sane = len(line) <= limits.TRANSCRIPT_LINE and (
            len(line) < MOST_BRACKETS or line.count(b"{") + line.count(b"[") <= MOST_BRACKETS
        )
        if is_sane and (found := decode(line)) is not None:
            yield from found
        elif line.endswith(b"\n") or not is_sane:
            yield None


def opening(path: Path) -> Json:
    """The first object, by which a file's format is told."""
    return next(filter(None, islice(values(path), 5)), {})


def _lines(path: Path) -> Iterator[bytes]:
    """One over the limit is cut there."""
    zstd = _zstd() if path.suffix == ".zst" else None
    damage = (EOFError, zstd.ZstdError) if zstd else ()
    with zstd.open(path) if zstd else path.open("rb") as file:
        try:
            while line := file.readline(limits.TRANSCRIPT_LINE + 1):
                yield line
                while line and not line.endswith(b"\n") and len(line) > limits.TRANSCRIPT_LINE:
                    line = file.readline(limits.TRANSCRIPT_LINE + 1)
        except damage:
            yield b"damaged\n"


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def text(holder: Json, *keys: str) -> str:
    """Under the first of the keys that has any."""
    return next((value for key in keys if isinstance(value := holder.get(key), str) and value), "")


def inner(holder: Json, *keys: str) -> Json:
    for key in keys:
        holder = value if isinstance(value := holder.get(key), dict) else {}
    return holder


def listed(holder: Json, key: str) -> list[Json]:
    found = holder.get(key)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def texts(content: object) -> list[str]:
    """Of content that is text, a part with text, or a list of those."""
    parts = content if isinstance(content, list) else [content]
    found = (
        text(part, "text") if isinstance(part, dict) and not part.get("thought") else part for part in parts
    )
    return [each for each in found if isinstance(each, str) and each]
