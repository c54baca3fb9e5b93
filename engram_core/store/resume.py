"""Reads resume points, friction, and which sessions a new one carries on. Hooks import this."""

from __future__ import annotations

from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.model.plain import Event, ManualHandoff, ResumePoint
    from engram_core.store.connection import Connection

LIFETIME = 7 * 86400  # a handoff leaves the brief after this
QUIET_AFTER = 30 * 86400  # and an untouched thread after this
FRICTION_WINDOW = 14 * 86400
SIGNALS = ("correction-heavy", "rapid-corrections", "error-loop", "keep-going", "restart-cluster")

_FEWEST_FRICTION_SESSIONS = 2
_CLEARED_WITHIN = 10  # seconds between the end that `/clear` causes and the next start

# One friction signal, and how many recent sessions showed it.
Friction = namedtuple("Friction", ["signal", "sessions"])


def point_of(db: Connection, session: int) -> ResumePoint | None:
    points = read_points(db, "SELECT * FROM resume_points WHERE session = ?", (session,))
    return points[0] if points else None


def read_points(db: Connection, query: str, values: tuple[object, ...]) -> list[ResumePoint]:
    cursor = db.execute(query, values)
    columns = [description[0] for description in cursor.description]
    points: list[Any] = [dict(zip(columns, row, strict=True)) for row in cursor]
    return points


def last_manual_handoff_by(db: Connection, project: str, agent: str) -> ManualHandoff | None:
    """Returns the last one that the agent set, whatever has been done since."""
    row = db.execute(
        "SELECT substr(text, 1, 600), branch, as_of FROM handoffs WHERE project = ? AND agent = ?"
        " AND session = '' AND state = 'active' ORDER BY as_of DESC LIMIT 1",
        (project, agent),
    ).fetchone()
    if row is None:
        return None
    text, branch, time = row
    return {"text": text, "author": agent, "device": "", "branch": branch, "time": time}


def friction_times(
    db: Connection, project: str, now: float, only_standing_out: bool = True
) -> dict[str, list[int]]:
    """Returns, for each friction signal, when each recent session last showed it."""
    kind = "standing-out" if only_standing_out else "friction"
    query = (
        "SELECT last FROM sightings WHERE project = ? AND kind = ? AND key = ? AND last > ?"
        " ORDER BY last DESC LIMIT 99"
    )
    times = {}
    for signal in SIGNALS:
        rows = db.execute(query, (project, kind, signal, now - FRICTION_WINDOW))
        times[signal] = [time for (time,) in rows]
    return times


def standing_friction(times: dict[str, list[int]], now: float) -> list[Friction]:
    """Returns the signals that two or more recent sessions showed, the commonest first."""
    standing = []
    for signal, sighted_at in times.items():
        recent = [time for time in sighted_at if now - time < FRICTION_WINDOW]
        if len(recent) >= _FEWEST_FRICTION_SESSIONS:
            standing.append(Friction(signal=signal, sessions=len(recent)))
    return sorted(standing, key=lambda friction: -friction.sessions)


def prompts_seen(db: Connection, session: str) -> int | None:
    """Returns how many prompts the hooks have counted in a session, or None if it is switched off."""
    row = db.execute("SELECT prompts_seen, off FROM sessions WHERE id = ?", (session,)).fetchone()
    if row is None:
        return 0
    prompts, is_off = row
    return None if is_off else int(prompts)


def continued_sessions(db: Connection, event: Event, project: str) -> list[int]:
    """Returns the sessions that a starting one continues, newest first: itself, or those before `/clear`."""
    if event["detail"] in ("compact", "resume"):
        query = (  # its part in this project
            "SELECT n FROM sessions WHERE id = :session AND agent = :agent AND +project = :project"
            " UNION ALL SELECT n FROM sessions WHERE substr(id, 9, 1) = '~' AND substr(id, 10) = :session"
            " AND agent = :agent AND +project = :project"
        )
    elif event["detail"] != "clear":
        return []
    elif event["pid"]:  # the sessions of the same terminal
        query = (
            "SELECT n FROM sessions WHERE project = :project AND seen_at > :since"
            " AND id != :session AND agent = :agent"
            " AND pid = :pid AND (end_reason IN ('clear', 'swept') OR ended_at IS NULL)"
            " ORDER BY seen_at DESC LIMIT 5"
        )
    else:  # the terminal is unknown, so those that were cleared a moment ago
        query = (
            "SELECT n FROM sessions WHERE project = :project AND seen_at > :a_moment_ago"
            " AND id != :session AND agent = :agent AND end_reason = 'clear'"
            " ORDER BY seen_at DESC LIMIT 5"
        )
    values = {
        **event,
        "project": project,
        "since": event["time"] - LIFETIME,
        "a_moment_ago": event["time"] - _CLEARED_WITHIN,
    }
    return [session for (session,) in db.execute(query, values)]


def unread_sessions(
    db: Connection, project: str, worktree: str, since: float, only_attended: bool
) -> list[int]:
    """Returns the sessions of this worktree whose last turns the worker has yet to read, newest first."""
    rows = db.execute(
        "SELECT n FROM sessions WHERE project = ? AND seen_at > ? AND worktree = ? AND NOT off"
        " AND prompts_seen AND (changes > 0 OR (ended_at IS NULL AND prompted_at > stopped_at))"
        " AND attended >= ? ORDER BY seen_at DESC",
        (project, since, worktree, only_attended),
    )
    return [session for (session,) in rows]
