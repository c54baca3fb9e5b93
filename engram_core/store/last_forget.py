"""When a memory was last forgotten. Every turn asks, so this is apart from `forgetting`, a slow import."""

from engram_core.store.connection import Connection


def time_of(db: Connection) -> float | None:
    """Returns None if none has been."""
    (time,) = db.execute("SELECT max(time) FROM memories WHERE state = 'forgotten'").fetchone()
    return None if time is None else float(time)
