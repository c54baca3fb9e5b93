"""Known fixes, as the failure hook asks for them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_REMEMBERED_FOR = 30 * 86400  # as long as Claude Code can resume a session


def take(db: Connection, project: str, signature: str, session: str, now: float) -> tuple[int, str] | None:
    """In how many sessions the error was seen, and its hint; once for each session."""
    row: tuple[int, str] | None = db.execute(
        "SELECT count, hint FROM patterns WHERE project = ? AND kind = 'error' AND key = ? AND hint != ''"
        " AND (project, kind, key) NOT IN dismissals",
        (project, signature),
    ).fetchone()
    query = "INSERT OR IGNORE INTO hinted VALUES (?, ?, ?)"
    return row if row and db.execute(query, (session, signature, now)).rowcount else None


def prune(db: Connection, now: float) -> None:
    db.execute("DELETE FROM hinted WHERE time < ?", (now - _REMEMBERED_FOR,))
