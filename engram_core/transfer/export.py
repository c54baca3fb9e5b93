"""Writes the store as JSON Lines. The same content always gives the same bytes."""

from hashlib import sha256
from typing import BinaryIO

import msgspec

from engram_core.model import export_lines as lines
from engram_core.store import archive
from engram_core.store.connection import Connection


def export(db: Connection, project: str | None, file: BinaryIO) -> dict[str, int]:
    """Returns the number of lines of each type."""
    counts, checksum = dict.fromkeys(("project", "session", "turn", "memory", "handoff"), 0), sha256()
    file.write(msgspec.json.encode(lines.Header(lines.FORMAT, lines.VERSION)) + b"\n")
    for line in archive.read(db, project):
        encoded = msgspec.json.encode(line)
        checksum.update(encoded)
        counts[type(line).__name__.lower()] += 1
        file.write(encoded + b"\n")
    file.write(msgspec.json.encode(lines.End(sum(counts.values()), checksum.hexdigest())) + b"\n")
    return counts
