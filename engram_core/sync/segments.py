"""Records to sealed files and back."""

import re
import secrets
import zlib
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from engram_core import limits
from engram_core.sync.keys import Key
from engram_core.sync.records import Record

VERSION = 1
DRAFTS = "drafts"
LARGEST_FILE = limits.SEGMENT + 2**16

_MAGIC = b"ENGRAM"
_USUAL_SIZE = 2**20  # unpacked
_NAME = re.compile(rf"([0-9a-f]{{16}})/(?:(\d{{8,12}})-[0-9a-f]{{8}}\.seg|{DRAFTS})")
_DECODER: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)


class Refused(Exception):
    pass


def new_name(writer: str, number: int) -> str:
    """The random part keeps two files apart even if a copy of a device has not yet noticed that it is one."""
    return f"{writer}/{number:08}-{secrets.token_hex(4)}.seg"


def is_name(name: str) -> bool:
    """Sync tools leave temporary files and conflicted copies beside ours."""
    return bool(_NAME.fullmatch(name))


def by_key(listing: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """The names and stamps in a transport's listing, under each key's id."""
    found: dict[str, dict[str, str]] = {}
    for path, stamp in listing.items():
        key, _, name = path.partition("/")
        if is_name(name):
            found.setdefault(key, {})[name] = stamp
    return found


def writer_of(name: str) -> str:
    return name.partition("/")[0]


def number_of(name: str) -> int:
    return int(found[2] or 0) if (found := _NAME.fullmatch(name)) else 0


def line_of(record: Record) -> bytes:
    return msgspec.json.encode(record) + b"\n"


def in_portions(lines: Iterable[tuple[bytes, bytes]]) -> Iterator[bytes]:
    """Each line comes with one that must stand before it in the same portion."""
    portion: dict[bytes, None] = {}
    size = 0
    for needed, line in lines:
        if portion and size + len(line) > _USUAL_SIZE:
            yield b"".join(portion)
            portion, size = {}, 0
        size += len(line) + len(needed) * (needed not in portion)
        portion |= dict.fromkeys((needed, line))
    if portion:
        yield b"".join(portion)


def pack(key: Key, name: str, lines: bytes) -> bytes:
    header = _MAGIC + VERSION.to_bytes(2)
    return header + key.seal(zlib.compress(lines), header + name.encode())


def unpack(key: Key, name: str, data: bytes) -> Iterator[Record]:
    """Raises Refused, at the latest while it is read."""
    header, over = data[: len(_MAGIC) + 2], f"over the limit of {limits.SEGMENT // 2**20} MiB"
    if header.startswith(_MAGIC) and (version := int.from_bytes(header[len(_MAGIC) :])) > VERSION:
        raise Refused(f"is in version {version} of the format, which needs a newer Engram")
    if len(data) > LARGEST_FILE:
        raise Refused(f"is {over}")
    if (packed := key.unseal(data[len(header) :], header + name.encode())) is None:
        raise Refused("is cut short or has been changed")
    try:
        lines = (unpacker := zlib.decompressobj()).decompress(packed, limits.SEGMENT + 1)
        if len(lines) > limits.SEGMENT:
            raise Refused(f"unpacks to {over}")
        if not unpacker.eof:
            raise Refused("is cut short or has been changed")
        yield from (_DECODER.decode(line[0]) for line in re.finditer(rb"[^\n]+", lines))
    except (zlib.error, ValueError, RecursionError):
        raise Refused("holds a record that is not valid") from None
