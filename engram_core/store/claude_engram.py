"""Reads the `memory.db` of claude-engram, another tool."""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from engram_core.errors import Invalid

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


def rows(path: Path) -> list[Row]:
    """Returns its memories and decisions. Raises Invalid for a damaged database, or another program's."""
    # Even opening the original to read could leave files beside it, or miss what is in its WAL.
    with tempfile.TemporaryDirectory() as folder:
        copy = f"{folder}/copy"
        shutil.copyfile(path, copy)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path.resolve()}-wal", f"{copy}-wal")
        try:
            with closing(sqlite3.connect(copy)) as db:
                return _read(db, path)
        except sqlite3.Error as error:
            if "no such" in str(error):
                cause = f"{path} is a database, but not claude-engram's ({error})"
                raise Invalid(cause, "give its memory.db") from None
            raise Invalid(f"{path} is damaged ({error})", "give a good copy") from None


def _read(db: sqlite3.Connection, path: Path) -> list[Row]:
    db.row_factory = sqlite3.Row
    verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict)
    tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}
    if "sessions" not in tables:  # the memories alone are still worth having
        db.execute("CREATE TABLE sessions (session_id, project, branch)")

    found = [_checked(row, "memories", path) for row in db.execute(_MEMORIES)]
    if "facts" in tables:
        found += [_checked(row, "facts", path) for row in db.execute(_DECISIONS)]
    return found


def _checked(row: sqlite3.Row, table: str, path: Path) -> Row:
    try:
        return msgspec.convert({**row, "table": table}, Row, strict=False)
    except msgspec.ValidationError as error:
        raise Invalid(f"{path}, {table} row {row['id']}: {error}", "correct or delete that row") from None
