"""Which sessions have a wiki page, and which of those pages are out of date.

Triggers note each change to a session's resume point or memories in `session_pages_due`.
"""

from typing import NamedTuple

from engram_core.store.connection import Connection
from engram_core.store.database import column

_FEWEST_PROMPTS = 3  # for a session that left nothing behind
_WORTH_A_PAGE = f"""
    SELECT point.session, point.session_id, title, first_at
    FROM resume_points point JOIN facts ON facts.session = point.session
    WHERE substantial AND (
        edits OR made NOT IN ('', '[]') OR digested_seq
        OR (attended AND prompts >= {_FEWEST_PROMPTS} AND NOT prompts_only)
    )
"""


class Listed(NamedTuple):
    """A session that is worth a page."""

    n: int
    id: str
    title: str
    started: float


class Due(NamedTuple):
    sessions: dict[str, set[str]]  # their ids, by project
    up_to: int  # for `finish_due`


def one(db: Connection, project: str, session_id: str) -> Listed | None:
    query = f"{_WORTH_A_PAGE} AND point.session IN (SELECT n FROM sessions WHERE id = ? AND +project = ?)"
    row = db.execute(query, (session_id, project)).fetchone()
    return Listed(*row) if row else None


def latest(db: Connection, project: str, count: int) -> list[Listed]:
    query = f"{_WORTH_A_PAGE} AND project = ? ORDER BY as_of DESC LIMIT ?"
    return [Listed(*row) for row in db.execute(query, (project, count))]


def started_between(db: Connection, project: str, start: float, end: float) -> list[Listed]:
    """Returns the oldest first. The test of `as_of` lets an index skip the earlier history."""
    query = f"""
        {_WORTH_A_PAGE} AND project = ?1 AND as_of >= ?2 AND first_at >= ?2 AND first_at < ?3
        ORDER BY first_at
    """
    return [Listed(*row) for row in db.execute(query, (project, start, end))]


def projects_of(db: Connection, session_id: str) -> list[str]:
    return column(db, "SELECT project FROM sessions WHERE id = ?", (session_id,))


def mark_due(db: Connection, project: str, session_id: str) -> None:
    db.execute("INSERT INTO session_pages_due VALUES (?, ?)", (project, session_id))


def every_id(db: Connection, project: str) -> list[str]:
    return column(db, "SELECT session_id FROM resume_points WHERE project = ?", (project,))


def written_for(db: Connection, project: str) -> str:
    """Returns a hash of what all the project's session pages shared when they were written, or ""."""
    found = column(db, "SELECT value FROM meta WHERE key = ?", (f"session_pages:{project}",))
    return str(found[0]) if found else ""


def set_written_for(db: Connection, project: str, shared: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (f"session_pages:{project}", shared))


def mark_all_due(db: Connection) -> None:
    db.execute("UPDATE meta SET value = 'due' WHERE key GLOB 'session_pages:*' AND value != ''")


def due(db: Connection) -> Due:
    """They stay marked until `finish_due`, so that the work of a writer that is killed is done again."""
    sessions: dict[str, set[str]] = {}
    (up_to,) = column(db, "SELECT coalesce(max(rowid), 0) FROM session_pages_due")
    for project, session_id in db.execute("SELECT DISTINCT project, session FROM session_pages_due"):
        sessions.setdefault(project, set()).add(session_id)
    return Due(sessions, up_to)


def finish_due(db: Connection, done: Due) -> None:
    db.execute("DELETE FROM session_pages_due WHERE rowid <= ?", (done.up_to,))
