"""Reads the transcript table of an OpenClaw database, and nothing else: the file also holds credentials.

Every query goes through `query`, whose connection is read-only, and on which SQLite refuses any other table.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from engram_core import limits
from engram_core.agents.common import jsonlines
from engram_core.agents.common.pi_family.logs import Placed, entry_in, short_hash
from engram_core.agents.common.protocol import MISSING, Stamp

_TABLE = "transcript_events"
_ROWS_FOR_A_RECORD = 2  # OpenClaw writes notes of its own between them


def query(database: Path, sql: str, *values: object) -> Iterator[Any]:
    """Yields the rows of a query. A failure raises OSError, as it does for any other transcript."""
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.set_authorizer(_allow_only_transcripts)
            db.text_factory = bytes
            db.row_factory = sqlite3.Row
            yield from db.execute(sql, values)
    except sqlite3.Error as error:
        raise OSError(0, str(error)) from None


def _allow_only_transcripts(action: int, table: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_SELECT or (action == sqlite3.SQLITE_READ and table == _TABLE):
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY


def session_ids(database: Path) -> list[str]:
    rows = query(database, f"SELECT DISTINCT session_id FROM {_TABLE}")
    return [session_id.decode(errors="replace") for (session_id,) in rows if isinstance(session_id, bytes)]


class TableLog:
    """One session's rows. A position is a row's `seq`."""

    def __init__(self, database: Path, session_id: str) -> None:
        self._database = database
        self._session_id = session_id

    def stamp(self) -> Stamp:
        try:
            for seq, created_at in self._select("seq, created_at", "ORDER BY seq DESC LIMIT 1"):
                return Stamp(revision=seq + 1, changed_at=created_at / 1000)
        except OSError:
            pass
        return MISSING

    def entries(self, start: int) -> Iterator[Placed]:
        for row in self._select("*", "AND seq >= ? ORDER BY seq", start):
            data = _json_in(row)
            yield Placed(row["seq"], row["seq"] + 1, len(data), entry_in(data))

    def hash_before(self, position: int) -> str:
        for row in self._select("*", "AND seq = ?", position - 1):
            return short_hash(_json_in(row))
        return ""

    def position_before(self, position: int, records: int) -> int:
        return max(position - records * _ROWS_FOR_A_RECORD, 0)

    def _select(self, columns: str, rest: str, *values: int) -> Iterator[Any]:
        sql = f"SELECT {columns} FROM {_TABLE} WHERE session_id = ? {rest}"
        return query(self._database, sql, self._session_id, *values)


def _json_in(row: sqlite3.Row) -> bytes:
    """Returns the row's entry, of which a large one is compressed. It is empty if the row is damaged."""
    columns = dict(row)  # earlier releases have no `event_zstd`
    if isinstance(plain := columns.get("event_json"), bytes):
        return plain
    zstd = jsonlines.zstd_module()
    try:
        return bytes(
            zstd.ZstdDecompressor().decompress(columns.get("event_zstd"), limits.TRANSCRIPT_LINE + 1)
        )
    except (zstd.ZstdError, TypeError):
        return b""
