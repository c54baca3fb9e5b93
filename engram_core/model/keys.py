"""The 8-byte keys of transcript records, and how they are written in an export."""

from hashlib import blake2b


def record_key(identifier: bytes) -> int:
    """Eight bytes in place of a uuid make the database a third of the size."""
    return int.from_bytes(blake2b(identifier, digest_size=8).digest(), signed=True)


def to_hex(key: int) -> str:
    return key.to_bytes(8, signed=True).hex()


def from_hex(text: str) -> int:
    return int.from_bytes(bytes.fromhex(text), signed=True)
