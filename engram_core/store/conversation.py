"""The redacted prompts and replies that `keep_conversation` keeps."""

from dataclasses import astuple

from engram_core.model.session import KeptTurn
from engram_core.store import backups
from engram_core.store.connection import Connection
from engram_core.store.database import select, transaction


def add(db: Connection, turn: KeptTurn) -> None:
    db.execute("INSERT OR IGNORE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(turn))


def has(db: Connection, key: int) -> bool:
    return bool(db.execute("SELECT 1 FROM turns WHERE key = ?", (key,)).fetchone())


def around(db: Connection, key: int, reach: int) -> list[KeptTurn]:
    """A turn with up to `reach` on each side, in order."""
    side = "SELECT * FROM (SELECT t.* FROM turns t, turns at WHERE at.key = ?1 AND t.session = at.session"
    query = (
        f"{side} AND t.seq < at.seq ORDER BY t.seq DESC LIMIT ?2)"
        f" UNION ALL {side} AND t.seq >= at.seq ORDER BY t.seq LIMIT ?2 + 1) ORDER BY seq"
    )
    return select(db, KeptTurn, query, key, reach)


def of_session(db: Connection, session: int) -> list[KeptTurn]:
    return select(db, KeptTurn, "SELECT * FROM turns WHERE session = ? ORDER BY seq", session)


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM turns").fetchone()[0])


def erase_all(db: Connection) -> None:
    """Sessions that began with the setting on stop keeping too."""
    with transaction(db):
        if db.execute("DELETE FROM turns").rowcount:
            backups.void(db)
        db.execute(
            "UPDATE sessions SET switches = json_remove(switches, '$.ENGRAM_KEEP_CONVERSATION')"
            " WHERE instr(switches, 'ENGRAM_KEEP_CONVERSATION')"
        )


def drop(db: Connection, session: int, seq: int) -> None:
    db.execute("DELETE FROM turns WHERE session = ? AND seq = ?", (session, seq))
