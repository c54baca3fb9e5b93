"""What a hook tells a session only once: a known fix, or a recalled memory."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.store.connection import Connection

_REMEMBERED_FOR = 30 * 86400  # as long as Claude Code can resume a session


def take(db: Connection, project: str, signature: str, session: str, now: float) -> tuple[int, str] | None:
    """In how many sessions the error was seen, and its hint; once for each session."""
    row: tuple[int, str] | None = db.execute(
        "SELECT count, hint FROM patterns WHERE project = ? AND kind = 'error' AND key = ? AND hint != ''"
        " AND (project, kind, key) NOT IN dismissals",
        (project, signature),
    ).fetchone()
    return row if row and mark_told(db, session, signature, now) else None


def told(db: Connection, session: str) -> set[str]:
    return {key for (key,) in db.execute("SELECT key FROM told WHERE session = ?", (session,))}


def mark_told(db: Connection, session: str, key: str, now: float) -> bool:
    """False if it was told before."""
    return db.execute("INSERT OR IGNORE INTO told VALUES (?, ?, ?)", (session, key, now)).rowcount == 1


def prune(db: Connection, now: float) -> None:
    db.execute("DELETE FROM told WHERE time < ?", (now - _REMEMBERED_FOR,))
