"""The keys that a session's folders had while the session ran. Hooks import this.

A digest may run days later, when the clone has another remote. Its memories' home comes from these.
"""

from __future__ import annotations

from engram_core.project import MARKER_KEY, REMOTE_KEY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection


def note(db: Connection, session: int, place: Place) -> None:
    """Adds the place's marker and remote, or else its strongest key."""
    portable = [key for key in place["keys"] if key.startswith((MARKER_KEY, REMOTE_KEY))]
    statement = "INSERT OR IGNORE INTO session_keys (session, root, key) VALUES (?, ?, ?)"
    db.executemany(statement, [(session, place["root"], key) for key in portable or place["keys"][:1]])


def at(db: Connection, session: int, root: str) -> list[str]:
    """Returns a place's keys, the earliest first, or none if the session was not seen there."""
    query = "SELECT key FROM session_keys WHERE session = ? AND root = ? ORDER BY rowid"
    return [key for (key,) in db.execute(query, (session, root))]
