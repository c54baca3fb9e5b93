"""Segments: their names, and packing records into them and back."""

import re
import secrets
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec

from engram_core import limits
from engram_core.sync.keys import Key
from engram_core.sync.records import Logged, Record

VERSION = 1
DRAFTS = "drafts"  # the one file that a device rewrites: the summaries of its open sessions
LARGEST_FILE = limits.SEGMENT + 2**16  # with room for the header, and for data that does not compress

_MAGIC = b"ENGRAM"
_VERSION_BYTES = 2
_HEADER = _MAGIC + VERSION.to_bytes(_VERSION_BYTES)
_USUAL_SIZE = 2**20  # unpacked
_LONGEST_TEXT_THAT_ALL_READ = 200_000  # characters; Engram 0.6.1 sets a segment with a longer one aside
_NAME = re.compile(rf"[0-9a-f]{{16}}/(?:(?P<number>\d{{8,12}})-[0-9a-f]{{8}}\.seg|{DRAFTS})")
_DECODER: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)

NOT_VALID = "holds a record that is not valid"
_DAMAGED = "is cut short or has been changed"
_OVER_THE_LIMIT = f"over the limit of {limits.SEGMENT // 2**20} MiB"


class Refused(Exception):
    """A file is to be set aside. The message is shown after the file's name."""


class Line(NamedTuple):
    """An encoded record on its way into a segment."""

    record: bytes
    projects: bytes  # the project records that must come before it in the same segment
    is_oversized: bool


def new_name(writer: str, number: int) -> str:
    """Returns a name whose random part keeps a device's file apart from that of an unnoticed copy of it."""
    return f"{writer}/{number:08}-{secrets.token_hex(4)}.seg"


def writer_of(name: str) -> str:
    """Returns the id of the device that wrote a file."""
    return name.partition("/")[0]


def number_of(name: str) -> int:
    """Returns a segment's number, or 0 for any other file."""
    found = _NAME.fullmatch(name)
    if found and found["number"]:
        return int(found["number"])
    return 0


def is_drafts(name: str) -> bool:
    return name.endswith(DRAFTS)


def by_key(listing: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Returns the names and stamps of a transport's listing, grouped by the id of their key."""
    grouped: dict[str, dict[str, str]] = {}
    for path, stamp in listing.items():
        key_id, _, name = path.partition("/")
        if _NAME.fullmatch(name):  # sync tools leave temporary files and conflicted copies beside ours
            grouped.setdefault(key_id, {})[name] = stamp
    return grouped


def encode(record: Record) -> bytes:
    return msgspec.json.encode(record) + b"\n"


def line_of(record: Record, projects: bytes = b"") -> Line:
    return Line(encode(record), projects, _is_oversized(record))


def _is_oversized(record: Record) -> bool:
    if not isinstance(record, Logged):
        return False
    for entry in record.history:
        for value in entry.fields.values():
            if isinstance(value, str) and len(value) > _LONGEST_TEXT_THAT_ALL_READ:
                return True
    return False


def contents_of(lines: Iterable[Line]) -> Iterator[bytes]:
    """Groups lines into the contents of segments.

    An oversized record gets a segment of its own, so that a device which sets it aside misses nothing else.
    """
    parts: dict[bytes, None] = {}  # in order, and each only once
    size = 0
    for line in lines:
        if line.is_oversized:
            yield line.projects + line.record
            continue
        if parts and size + len(line.record) > _USUAL_SIZE:
            yield b"".join(parts)
            parts = {}
            size = 0
        for part in (line.projects, line.record):
            if part not in parts:
                parts[part] = None
                size += len(part)
    if parts:
        yield b"".join(parts)


def pack(key: Key, name: str, content: bytes) -> bytes:
    return _HEADER + key.seal(zlib.compress(content), _HEADER + name.encode())


def unseal(key: Key, name: str, data: bytes) -> bytes:
    """Returns a file's compressed content. Raises Refused unless the file is as it was written."""
    header = data[: len(_HEADER)]
    if header.startswith(_MAGIC):
        version = int.from_bytes(header.removeprefix(_MAGIC))
        if version > VERSION:
            raise Refused(f"is in version {version} of the format, which needs a newer Engram")
    if len(data) > LARGEST_FILE:
        raise Refused(f"is {_OVER_THE_LIMIT}")
    compressed = key.unseal(data[len(header) :], header + name.encode())
    if compressed is None:
        raise Refused(_DAMAGED)
    return compressed


def unpack(key: Key, name: str, data: bytes) -> Iterator[Record]:
    """Yields a file's records. It may raise Refused at any of them."""
    content = _decompress(unseal(key, name, data))
    try:
        for line in re.finditer(rb"[^\n]+", content):
            yield _DECODER.decode(line[0])
    except (ValueError, RecursionError):
        raise Refused(NOT_VALID) from None


def _decompress(compressed: bytes) -> bytes:
    decompressor = zlib.decompressobj()
    try:
        content = decompressor.decompress(compressed, limits.SEGMENT + 1)
    except zlib.error:
        raise Refused(NOT_VALID) from None
    if len(content) > limits.SEGMENT:
        raise Refused(f"unpacks to {_OVER_THE_LIMIT}")
    if not decompressor.eof:
        raise Refused(_DAMAGED)
    return content
