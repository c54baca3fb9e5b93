"""Notes: messages sent with `engram note` by other devices and teammates. Each is shown once.

Hooks import this.
"""

from __future__ import annotations

from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import UnseenNote
    from engram_core.store.connection import Connection

LIFETIME = 14 * 86400
_MOST_AT_A_TIME = 2

Note = namedtuple("Note", ["id", "text", "author", "time"])


def add(db: Connection, channel: str, note: tuple[str, str, str, float], is_own: bool) -> bool:
    """Stores a `Note`, and returns whether it is new. This device's own counts as seen."""
    cursor = db.execute(
        "INSERT OR IGNORE INTO notes (id, text, author, time, channel, seen) VALUES (?, ?, ?, ?, ?, ?)",
        (*note, channel, is_own),
    )
    return cursor.rowcount == 1


def get(db: Connection, note: str) -> Note | None:
    row = db.execute("SELECT id, text, author, time FROM notes WHERE id = ?", (note,)).fetchone()
    return Note(*row) if row else None


def take_unseen(db: Connection, project: str, now: float) -> list[UnseenNote]:
    """Returns the oldest unseen notes, and marks them as seen. A team's notes show only in its project."""
    rows = db.execute(
        "SELECT notes.id, text, author, time, project != '' FROM notes JOIN channels c ON c.id = channel"
        " WHERE NOT seen AND project IN ('', ?) AND time > ? ORDER BY time LIMIT ?",
        (project, now - LIFETIME, _MOST_AT_A_TIME),
    ).fetchall()
    unseen: list[UnseenNote] = []
    for note_id, text, author, time, is_from_team in rows:
        if _mark_seen(db, note_id):
            unseen.append({"text": text, "author": author, "time": time, "is_from_team": bool(is_from_team)})
    return unseen


def _mark_seen(db: Connection, note_id: str) -> bool:
    """Returns False if another session that is starting came first."""
    return db.execute("UPDATE notes SET seen = 1 WHERE id = ? AND NOT seen", (note_id,)).rowcount == 1
