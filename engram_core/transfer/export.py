"""Writes the store as JSON Lines. The same content always gives the same bytes."""

from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from typing import BinaryIO

import msgspec

from engram_core.model import export_lines as lines
from engram_core.store import archive
from engram_core.store.connection import Connection


@dataclass(frozen=True)
class Written:
    """How many lines of each type an export has."""

    projects: int
    memories: int
    handoffs: int
    sessions: int
    turns: int


def export(db: Connection, project: str | None, file: BinaryIO) -> Written:
    """Writes one project with the global memories, or everything if `project` is None."""
    counts: Counter[type] = Counter()
    checksum = sha256()
    _write_line(file, lines.Header(lines.FORMAT, lines.VERSION))
    for line in archive.read(db, project):
        encoded = _write_line(file, line)
        checksum.update(encoded)
        counts[type(line)] += 1
    _write_line(file, lines.End(counts.total(), checksum.hexdigest()))
    return Written(
        projects=counts[lines.Project],
        memories=counts[lines.Memory],
        handoffs=counts[lines.Handoff],
        sessions=counts[lines.Session],
        turns=counts[lines.Turn],
    )


def _write_line(file: BinaryIO, line: lines.Line) -> bytes:
    """Returns what it wrote, without the line end."""
    encoded = msgspec.json.encode(line)
    file.write(encoded + b"\n")
    return encoded
