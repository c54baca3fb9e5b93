"""What the store knows that decides whether to offer a first import. A hook imports this, once."""

from engram_core.store.connection import Connection


def is_done(db: Connection) -> bool:
    """Returns whether any history was imported on this device. What came by sync does not count."""
    query = "SELECT 1 FROM sessions WHERE end_reason = 'imported' AND device = '' LIMIT 1"
    return db.execute(query).fetchone() is not None


def known_session_ids(db: Connection) -> set[str]:
    return {session_id for (session_id,) in db.execute("SELECT id FROM sessions")}
