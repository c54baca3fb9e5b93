"""Messages from other devices and from teammates, each shown once. Used by hooks."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.store.connection import Connection

LIFETIME = 14 * 86400
_AT_A_TIME = 2


def add(db: Connection, channel: str, note: tuple[str, str, str, float], is_own: bool) -> bool:
    """Its id, text, author and time. True if it is new."""
    return bool(
        db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?, ?, ?, ?, ?)", (*note, channel, is_own)).rowcount
    )


def get(db: Connection, note: str) -> tuple[str, str, str, float] | None:
    return next(db.execute("SELECT id, text, author, time FROM notes WHERE id = ?", (note,)), None)


def take_unseen(db: Connection, project: str, now: float) -> list[tuple[str, str, float, bool]]:
    """Text, author, time and whether it is a teammate's. A team's notes show only in its project."""
    found = db.execute(
        "SELECT notes.id, text, author, time, project != '' FROM notes JOIN channels c ON c.id = channel"
        " WHERE NOT seen AND project IN ('', ?) AND time > ? ORDER BY time LIMIT ?",
        (project, now - LIFETIME, _AT_A_TIME),
    ).fetchall()
    claim = "UPDATE notes SET seen = 1 WHERE id = ? AND NOT seen"  # another session may be starting too
    return [tuple(rest) for note, *rest in found if db.execute(claim, (note,)).rowcount]
