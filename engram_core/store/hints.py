"""What a hook tells a session only once: a known fix, or a recalled memory. Hooks import this."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import KnownFix
    from engram_core.store.connection import Connection

_REMEMBERED_FOR = 30 * 86400  # as long as Claude Code can resume a session


def take_known_fix(db: Connection, project: str, signature: str, session: str, now: float) -> KnownFix | None:
    """Returns the fix for the error with this signature, unless the session has been told it before."""
    row = db.execute(
        "SELECT count, hint FROM patterns WHERE project = ? AND kind = 'error' AND key = ? AND hint != ''"
        " AND (project, kind, key) NOT IN dismissals",
        (project, signature),
    ).fetchone()
    if row is None:
        return None
    if not mark_told(db, session, signature, now):
        return None
    sessions, hint = row
    return {"sessions": sessions, "hint": hint}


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
