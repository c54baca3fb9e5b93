"""What was read from transcripts: each session's facts, each file's cursor, and the claims on records.

A session *claims* a record when it counts it. A fork repeats its parent's records, and the claims keep
those from being counted twice. `session` is always a session's number.
"""

from collections.abc import Mapping

import msgspec

from engram_core.model.session import Facts
from engram_core.model.transcript import Batch, Cursor
from engram_core.store.connection import Connection
from engram_core.store.database import column, select_one, upsert


def load(db: Connection, session: int) -> Facts:
    """Returns the session's facts, or empty ones if nothing of it was read."""
    facts = select_one(db, Facts, "SELECT * FROM facts WHERE session = ?", session)
    return facts or Facts(session)


def is_unread(db: Connection, session: int) -> bool:
    return not column(db, "SELECT 1 FROM facts WHERE session = ?", (session,))


def save(db: Connection, facts: Facts) -> None:
    row = {name: getattr(facts, name) for name in Facts.__slots__}
    upsert(db, "facts", "session", row)


def cursor_of(db: Connection, path: str) -> Cursor:
    """Returns how far a file was read, which for an unknown file is its start."""
    # The `digest` column holds the cursor's check, a hash. It has nothing to do with the model call.
    row = db.execute("SELECT offset, digest, bookmarks FROM sources WHERE path = ?", (path,)).fetchone()
    return Cursor(*row) if row else Cursor()


def cursors(db: Connection, session: int) -> dict[str, Cursor]:
    """Returns how far each of the session's files was read, by path."""
    rows = db.execute("SELECT path, offset, digest, bookmarks FROM sources WHERE session = ?", (session,))
    return {path: Cursor(*cursor) for path, *cursor in rows}


def drop_cursors(db: Connection, session: int) -> None:
    """Has the session's files read from their start. The claims keep anything from being counted twice."""
    db.execute("DELETE FROM sources WHERE session = ?", (session,))


def is_read_up_to(db: Connection, path: str, batch: Batch) -> bool:
    """Returns whether the file's stored cursor and size are already those of this batch."""
    query = (
        "SELECT 1 FROM sources WHERE path = ? AND offset = ? AND digest = ? AND bookmarks = ? AND size = ?"
    )
    return bool(column(db, query, (path, *batch.cursor, batch.size)))


def size_when_read(db: Connection, path: str) -> int:
    """Returns the size that a file had when it was last read, or 0 if it never was."""
    row = db.execute("SELECT size FROM sources WHERE path = ?", (path,)).fetchone()
    return int(row[0]) if row else 0


def save_cursor(db: Connection, session: int, path: str, batch: Batch) -> None:
    """Records that a file is read to the end of this batch, and adds up the lines that were skipped."""
    db.execute(
        "INSERT INTO sources (path, session, offset, digest, bookmarks, size, skipped_lines)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE"
        " SET offset = excluded.offset, digest = excluded.digest, bookmarks = excluded.bookmarks,"
        " size = excluded.size, skipped_lines = skipped_lines + excluded.skipped_lines",
        (path, session, *batch.cursor, batch.size, batch.skipped_lines),
    )


def claimed(db: Connection, keys: list[int], other_than: int = 0) -> set[int]:
    """Returns those of the record keys that any session has claimed, except the session `other_than`."""
    query = "SELECT value FROM json_each(?) CROSS JOIN records ON records.key = value WHERE session != ?"
    return set(column(db, query, (_as_json(keys), other_than)))


def claim(db: Connection, session: int, seqs_by_key: Mapping[int, int]) -> int:
    """Claims the records that no session has yet, each with its position. Returns how many those were."""
    query = "INSERT OR IGNORE INTO records SELECT CAST(key AS INTEGER), ?, value FROM json_each(?)"
    return db.execute(query, (session, _as_json(seqs_by_key))).rowcount


def claim_all(db: Connection, session: int, seqs_by_key: Mapping[int, int]) -> bool:
    """Claims all the records and returns True, or none if one is taken. The session must have no claims."""
    if claim(db, session, seqs_by_key) == len(seqs_by_key):
        return True
    query = "DELETE FROM records WHERE key IN (SELECT value FROM json_each(?)) AND session = ?"
    db.execute(query, (_as_json(list(seqs_by_key)), session))
    return False


def seq_of_record(db: Connection, key: int, session: int) -> int | None:
    """Returns the position of a record's first item, or None unless this session has claimed the record."""
    row = db.execute("SELECT seq FROM records WHERE key = ? AND session = ?", (key, session)).fetchone()
    return int(row[0]) if row else None


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
