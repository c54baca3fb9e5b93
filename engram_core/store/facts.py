"""What was read from transcripts: cursors, seen records and each session's running facts."""

from collections.abc import Mapping

import msgspec

from engram_core.model.session import Facts
from engram_core.model.transcript import Batch, Cursor
from engram_core.store.connection import Connection
from engram_core.store.database import column, select_one, upsert


def load(db: Connection, session: int) -> Facts:
    return select_one(db, Facts, "SELECT * FROM facts WHERE session = ?", session) or Facts(session)


def is_unread(db: Connection, session: int) -> bool:
    return not column(db, "SELECT 1 FROM facts WHERE session = ?", (session,))


def save(db: Connection, facts: Facts) -> None:
    upsert(db, "facts", "session", {name: getattr(facts, name) for name in Facts.__slots__})


def cursor_of(db: Connection, path: str) -> Cursor:
    return Cursor(*db.execute("SELECT offset, digest FROM sources WHERE path = ?", (path,)).fetchone() or ())


def cursors(db: Connection, session: int) -> dict[str, Cursor]:
    rows = db.execute("SELECT path, offset, digest FROM sources WHERE session = ?", (session,))
    return {path: Cursor(*cursor) for path, *cursor in rows}


def is_read_up_to(db: Connection, path: str, batch: Batch) -> bool:
    query = "SELECT 1 FROM sources WHERE path = ? AND offset = ? AND digest = ? AND size = ?"
    return bool(column(db, query, (path, *batch.cursor, batch.size)))


def size_when_read(db: Connection, path: str) -> int:
    return int(sum(column(db, "SELECT size FROM sources WHERE path = ?", (path,))))


def save_cursor(db: Connection, session: int, path: str, batch: Batch) -> None:
    db.execute(
        "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE"
        " SET offset = excluded.offset, digest = excluded.digest, size = excluded.size,"
        " skipped_lines = skipped_lines + excluded.skipped_lines",
        (path, session, *batch.cursor, batch.size, batch.skipped_lines),
    )


def claimed(db: Connection, keys: list[int], other_than: int = 0) -> set[int]:
    """Those that were read before, in any session: a fork repeats its parent's records."""
    query = "SELECT value FROM json_each(?) CROSS JOIN records ON records.key = value WHERE session != ?"
    return set(column(db, query, (str(keys), other_than)))


def claim(db: Connection, session: int, seqs_by_key: Mapping[int, int]) -> int:
    """Returns how many were new."""
    query = "INSERT OR IGNORE INTO records SELECT CAST(key AS INTEGER), ?, value FROM json_each(?)"
    return db.execute(query, (session, msgspec.json.encode(seqs_by_key).decode())).rowcount


def claim_all(db: Connection, session: int, seqs_by_key: Mapping[int, int]) -> bool:
    """For a session that has none yet. Where one is taken, it claims none."""
    if not (has_all := claim(db, session, seqs_by_key) == len(seqs_by_key)):
        query = "DELETE FROM records WHERE key IN (SELECT value FROM json_each(?)) AND session = ?"
        db.execute(query, (str(list(seqs_by_key)), session))
    return has_all


def seq_of_record(db: Connection, key: int, session: int) -> int | None:
    row = db.execute("SELECT seq FROM records WHERE key = ? AND session = ?", (key, session)).fetchone()
    return int(row[0]) if row else None
