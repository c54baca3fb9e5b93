"""What a hook tells a session only once: a known fix, or a recalled memory. Hooks import this."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.store.connection import Connection

_REMEMBERED_FOR = 30 * 86400  # as long as Claude Code can resume a session


def told(db: Connection, session: str) -> set[str]:
    """Returns the keys of what the session has been told: errors' signatures and memories' ids."""
    return {key for (key,) in db.execute("SELECT key FROM told WHERE session = ?", (session,))}


def mark_told(db: Connection, session: str, key: str, now: float) -> bool:
    """Records that the session is told this. Returns False if it was told before."""
    return db.execute("INSERT OR IGNORE INTO told VALUES (?, ?, ?)", (session, key, now)).rowcount == 1


def prune(db: Connection, now: float) -> None:
    """Within the caller's transaction, so that no delivery is counted twice."""
    from engram_core.store import served  # no hook needs it

    served.keep_count_of_deliveries(db, before=now - _REMEMBERED_FOR)
    db.execute("DELETE FROM told WHERE time < ?", (now - _REMEMBERED_FOR,))
    db.execute("DELETE FROM deliveries WHERE time < ?", (now - _REMEMBERED_FOR,))
