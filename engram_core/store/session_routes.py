"""Reads the route that is stored for a session. Hooks import this."""

from engram_core.store.connection import Connection, DatabaseError


def route_of(db: Connection, agent: str, session_id: str) -> str:
    """Returns the session's route, or "" if it has none or the store cannot be read."""
    query = "SELECT route FROM sessions WHERE id = ? AND agent = ?"
    try:
        row = db.execute(query, (session_id, agent)).fetchone()
    except DatabaseError:
        return ""
    return str(row[0]) if row else ""
