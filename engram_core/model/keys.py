"""The 8-byte keys of transcript records, and how they are written in an export."""

from _blake2 import blake2b  # `hashlib` is slow to import

_KEY_BYTES = 8


def record_key(identifier: bytes) -> int:
    """Returns the key of the record with this id.

    Storing eight bytes in place of a uuid makes the database a third of the size.
    """
    digest = blake2b(identifier, digest_size=_KEY_BYTES).digest()
    return int.from_bytes(digest, signed=True)


def to_hex(key: int) -> str:
    return key.to_bytes(_KEY_BYTES, signed=True).hex()


def from_hex(text: str) -> int:
    return int.from_bytes(bytes.fromhex(text), signed=True)
