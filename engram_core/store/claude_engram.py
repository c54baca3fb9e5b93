"""Reads the `memory.db` of claude-engram, another tool."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

import msgspec

from engram_core.errors import Invalid
from engram_core.store.foreign_database import ForeignDatabase

_MEMORIES = """
    SELECT m.id, m.topic, m.content, m.durability = 'durable' AS is_durable, m.created_at,
        m.exposure_count, s.project, s.branch
    FROM memories m LEFT JOIN sessions s ON s.session_id = m.source_session
"""
_DECISIONS = """
    SELECT f.id, 'decision' AS topic, f.content, 0 AS is_durable, f.created_at,
        1 AS exposure_count, s.project, s.branch
    FROM facts f LEFT JOIN sessions s USING (session_id) WHERE f.type = 'decision'
"""


@dataclass(frozen=True)
class Row:
    """A memory, or a decision from the table of facts."""

    table: str
    id: int | str
    topic: str | None
    content: str | None
    is_durable: bool | None
    created_at: str | None
    exposure_count: int | None
    project: str | None  # the name of its folder of transcripts
    branch: str | None


def is_its_database(database: ForeignDatabase) -> bool:
    return {"topic", "content", "durability"} <= database.columns("memories")


def rows(database: ForeignDatabase) -> list[Row]:
    """Returns its memories and decisions."""
    db = database.connection
    if "sessions" not in database.tables:  # the memories alone are still worth having
        db.execute("CREATE TABLE sessions (session_id, project, branch)")

    found = [_checked(row, "memories", database.path) for row in db.execute(_MEMORIES)]
    if "facts" in database.tables:
        found += [_checked(row, "facts", database.path) for row in db.execute(_DECISIONS)]
    return found


def _checked(row: sqlite3.Row, table: str, path: Path) -> Row:
    try:
        return msgspec.convert({**row, "table": table}, Row, strict=False)
    except msgspec.ValidationError as error:
        raise Invalid(f"{path}, {table} row {row['id']}: {error}", "correct or delete that row") from None
