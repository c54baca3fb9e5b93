"""Reads what a brief is made from: resume points, manual handoffs, memories and friction.

Hooks import this.
"""

from __future__ import annotations

from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.model.plain import BriefSource, Event, ManualHandoff, ResumePoint
    from engram_core.store.connection import Connection

LIFETIME = 7 * 86400  # a handoff leaves the brief after this
FRICTION_WINDOW = 14 * 86400
SIGNALS = ("correction-heavy", "rapid-corrections", "error-loop", "keep-going", "restart-cluster")

_GLOBAL = ""  # in place of a project's id
_MOST_POINTS = 40
_MOST_PREFERENCES = 60
_FEWEST_FRICTION_SESSIONS = 2
_CLEARED_WITHIN = 10  # seconds between the end that `/clear` causes and the next start

# Of the resume points that agree in all of these, only the newest can ever be chosen for a brief.
_RANKING_FIELDS = ("agent", "device", "worktree", "branch", "attended", "substantial")

# One friction signal, and how many recent sessions showed it.
Friction = namedtuple("Friction", ["signal", "sessions"])

# Sorted in reverse, these come pinned first and then newest first.
_Preference = namedtuple("_Preference", ["pinned", "time", "topic", "text"])


def brief_source(db: Connection, project: str, now: float) -> BriefSource:
    return {
        "points": _candidate_points(db, project, now),
        "preferences": _preferences(db, project),
        "friction": friction_times(db, project, now),
        "manual_handoffs": _standing_manual_handoffs(db, project, now),
        "pinned": _pinned(db, project),
        "name": _name_given_by_user(db, project),
        "memories": _count_active_memories(db, project),
    }


def point_of(db: Connection, session: int) -> ResumePoint | None:
    points = _read_points(db, "SELECT * FROM resume_points WHERE session = ?", (session,))
    return points[0] if points else None


def _read_points(db: Connection, query: str, values: tuple[object, ...]) -> list[ResumePoint]:
    cursor = db.execute(query, values)
    columns = [description[0] for description in cursor.description]
    points: list[Any] = [dict(zip(columns, row, strict=True)) for row in cursor]
    return points


def _candidate_points(db: Connection, project: str, now: float) -> list[ResumePoint]:
    """Returns the points that a brief could lead with, newest first. Fewer points keep the cache small."""
    recent = _read_points(
        db,
        "SELECT * FROM resume_points WHERE project = ? AND as_of > ? ORDER BY as_of DESC LIMIT 500",
        (project, now - LIFETIME),
    )
    newest: dict[tuple[object, ...], ResumePoint] = {}
    for point in recent:
        group = tuple(map(point.get, _RANKING_FIELDS))
        newest.setdefault(group, point)
    return list(newest.values())[:_MOST_POINTS]


def _standing_manual_handoffs(db: Connection, project: str, now: float) -> list[ManualHandoff]:
    """Returns each branch's newest, until a session that began afterwards there has done real work."""
    rows = db.execute(
        """
        SELECT substr(text, 1, 600), agent, branch, max(as_of) AS newest, (
            SELECT name FROM changes JOIN devices d ON d.id = device WHERE entity_id = h.id ORDER BY clock
        )
        FROM handoffs h
        WHERE project = :project AND created_at > :since AND session = '' AND state = 'active'
            AND NOT EXISTS (
                SELECT 1 FROM resume_points p JOIN facts USING (session)
                WHERE p.project = :project AND p.as_of > h.as_of AND first_at > h.as_of
                    AND substantial AND attended AND h.branch IN ('', p.branch)
            )
        GROUP BY branch ORDER BY newest DESC LIMIT 10
        """,
        {"project": project, "since": now - LIFETIME},
    )
    return [
        {"text": text, "author": author, "device": device or "", "branch": branch, "time": time}
        for text, author, branch, time, device in rows
    ]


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


def _preferences(db: Connection, project: str) -> list[str]:
    """Returns their texts, pinned first and then newest. A project's own hides a global one on its topic."""
    preferences = _read_preferences(db, project)
    own_topics = {preference.topic for preference in preferences if preference.topic}
    for preference in _read_preferences(db, _GLOBAL):
        if preference.topic not in own_topics:
            preferences.append(preference)
    preferences.sort(reverse=True)
    distinct_texts = dict.fromkeys(preference.text for preference in preferences)
    return list(distinct_texts)[:_MOST_PREFERENCES]


def _read_preferences(db: Connection, project: str) -> list[_Preference]:
    rows = db.execute(
        "SELECT pinned, time, topic, substr(text, 1, 400) FROM memories WHERE project = ?"
        " AND state = 'active' AND kind = 'preference' ORDER BY pinned DESC, time DESC LIMIT ?",
        (project, _MOST_PREFERENCES),
    )
    return [_Preference(*row) for row in rows]


def _pinned(db: Connection, project: str) -> list[str]:
    query = (
        "SELECT substr(text, 1, 400) FROM memories INDEXED BY memories_pinned WHERE pinned"
        " AND project IN ('', ?) AND state = 'active' AND kind != 'preference' ORDER BY time DESC LIMIT 20"
    )
    return [text for (text,) in db.execute(query, (project,))]


def _name_given_by_user(db: Connection, project: str) -> str:
    row = db.execute("SELECT name FROM projects WHERE id = ? AND renamed", (project,)).fetchone()
    return str(row[0]) if row else ""


def _count_active_memories(db: Connection, project: str) -> int:
    query = "SELECT count(*) FROM memories WHERE project IN ('', ?) AND state = 'active'"
    (count,) = db.execute(query, (project,)).fetchone()
    return int(count)


def friction_times(db: Connection, project: str, now: float) -> dict[str, list[int]]:
    """Returns, for each friction signal, when each recent session last showed it."""
    query = (
        "SELECT last FROM sightings WHERE project = ? AND kind = 'friction' AND key = ? AND last > ?"
        " ORDER BY last DESC LIMIT 99"
    )
    times = {}
    for signal in SIGNALS:
        rows = db.execute(query, (project, signal, now - FRICTION_WINDOW))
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
        query = "SELECT n FROM sessions WHERE id = :session AND agent = :agent"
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


def unread_sessions(db: Connection, project: str, worktree: str, since: float) -> list[int]:
    """Returns the sessions of this worktree whose last turns the worker has yet to read, newest first."""
    rows = db.execute(
        "SELECT n FROM sessions WHERE project = ? AND seen_at > ? AND worktree = ? AND NOT off"
        " AND prompts_seen AND (changes > 0 OR (ended_at IS NULL AND prompted_at > stopped_at))"
        " ORDER BY seen_at DESC LIMIT 5",
        (project, since, worktree),
    )
    return [session for (session,) in rows]
