"""Tells whether the session that another follows has news for it. Hooks import this.

Most prompts find none, so this loads nothing that words a brief.
"""

from __future__ import annotations

from engram_core.store import resume, waiting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Event, ResumePoint
    from engram_core.store.connection import Connection

_WRITTEN_LATE = 2  # seconds by which a transcript's last record can trail the next session's start


def take_newer_point(db: Connection, event: Event) -> ResumePoint | None:
    """Returns the followed session's point if it has a newer draft, and once more with its digest."""
    wait = waiting.wait_of(db, event)
    if wait is None:
        return None
    point = resume.point_of(db, wait["follows"])
    if point is None:
        return None
    if point["as_of"] > wait["started_at"] + _WRITTEN_LATE:  # it went on, so it is not where we left off
        waiting.end_wait(db, wait)
        return None
    version = waiting.version_of(point)
    if version <= wait["shown_as_of"] or not point["substantial"]:
        return None

    # Each is False if another hook has told it meanwhile.
    if point["draft"]:
        return point if waiting.mark_shown(db, wait, version) else None
    return point if waiting.end_wait(db, wait) else None
