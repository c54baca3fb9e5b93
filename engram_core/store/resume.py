"""What a brief is read from, and which session is waiting for which. Used by hooks."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.model.plain import BriefSource, Event, ManualHandoff, ResumePoint
    from engram_core.store.connection import Connection

LIFETIME = 7 * 86400  # a handoff leaves the brief after this
FRICTION_WINDOW = 14 * 86400
SIGNALS = ("correction-heavy", "rapid-corrections", "error-loop", "keep-going", "restart-cluster")
_MOST_PREFERENCES = 60
_OWN_NAME = "SELECT name FROM projects WHERE id = ? AND renamed"
_ACTIVE_MEMORIES = "SELECT count(*) FROM memories WHERE project IN ('', ?) AND state = 'active'"
_CLEARED_WITHIN = 10
_STILL_NEWS = 3600  # once a session has worked this long, where the last one stopped is no news


def _points(db: Connection, sql: str, values: tuple[object, ...]) -> list[ResumePoint]:
    cursor = db.execute(sql, values)
    names = [column[0] for column in cursor.description]
    points: list[Any] = [dict(zip(names, row, strict=True)) for row in cursor]
    return points


def point_of(db: Connection, session: int) -> ResumePoint | None:
    return next(iter(_points(db, "SELECT * FROM resume_points WHERE session = ?", (session,))), None)


def brief_source(db: Connection, project: str, now: float) -> BriefSource:
    recent = _points(
        db,
        "SELECT * FROM resume_points WHERE project = ? AND as_of > ? ORDER BY as_of DESC LIMIT 500",
        (project, now - LIFETIME),
    )
    # Only the newest of its sort can ever be chosen, which keeps the cache small.
    newest: dict[tuple[object, ...], ResumePoint] = {}
    for point in recent:
        newest.setdefault(
            (
                point["agent"],
                point["device"],
                point["worktree"],
                point["branch"],
                point["attended"],
                point["substantial"],
            ),
            point,
        )
    return {
        "points": list(newest.values())[:40],
        "preferences": _preferences(db, project),
        "friction": friction_times(db, project, now),
        "notes": notes(db, project, now),
        "pinned": _pinned(db, project),
        "name": "".join(name for (name,) in db.execute(_OWN_NAME, (project,))),
        "memories": db.execute(_ACTIVE_MEMORIES, (project,)).fetchone()[0],
    }


def notes(db: Connection, project: str, now: float) -> list[ManualHandoff]:
    """Each branch's newest, until a session that began afterwards on that branch has done real work."""
    rows = db.execute(
        "SELECT substr(text, 1, 600), agent, branch, max(as_of), (SELECT name FROM changes JOIN devices d"
        "  ON d.id = device WHERE entity_id = h.id ORDER BY clock) FROM handoffs h WHERE project = ?1"
        " AND created_at > ?2 AND session = '' AND state = 'active' AND NOT EXISTS ("
        "  SELECT 1 FROM resume_points p JOIN facts USING (session) WHERE p.project = ?1"
        "  AND p.as_of > h.as_of AND first_at > h.as_of AND substantial AND attended"
        "  AND h.branch IN ('', p.branch)"
        ") GROUP BY branch ORDER BY 4 DESC LIMIT 10",
        (project, now - LIFETIME),
    )
    return [
        {"text": text, "author": by, "device": device or "", "branch": branch, "time": time}
        for text, by, branch, time, device in rows
    ]


def last_note_of(db: Connection, project: str, agent: str) -> list[ManualHandoff]:
    """Whatever has been done since."""
    query = (
        "SELECT substr(text, 1, 600), branch, as_of FROM handoffs WHERE project = ? AND agent = ?"
        " AND session = '' AND state = 'active' ORDER BY as_of DESC LIMIT 1"
    )
    rows = db.execute(query, (project, agent))
    return [
        {"text": text, "author": agent, "device": "", "branch": branch, "time": time}
        for text, branch, time in rows
    ]


def _pinned(db: Connection, project: str) -> list[str]:
    query = (
        "SELECT substr(text, 1, 400) FROM memories INDEXED BY memories_pinned WHERE pinned"
        " AND project IN ('', ?) AND state = 'active' AND kind != 'preference' ORDER BY time DESC LIMIT 20"
    )
    return [text for (text,) in db.execute(query, (project,))]


def prompts_seen(db: Connection, session: str) -> int | None:
    """None for a session that is off."""
    row = db.execute("SELECT prompts_seen, off FROM sessions WHERE id = ?", (session,)).fetchone() or (
        0,
        False,
    )
    return None if row[1] else int(row[0])


def friction_times(db: Connection, project: str, now: float) -> dict[str, list[int]]:
    query = (
        "SELECT last FROM sightings WHERE project = ? AND kind = 'friction' AND key = ? AND last > ?"
        " ORDER BY last DESC LIMIT 99"
    )
    since = now - FRICTION_WINDOW
    return {signal: [time for (time,) in db.execute(query, (project, signal, since))] for signal in SIGNALS}


def standing_friction(times: dict[str, list[int]], now: float) -> list[tuple[str, int]]:
    """The signals that two or more recent sessions showed, the commonest first."""
    counts = [(signal, sum(now - time < FRICTION_WINDOW for time in seen)) for signal, seen in times.items()]
    return sorted((pair for pair in counts if pair[1] >= 2), key=lambda pair: -pair[1])


def _preferences(db: Connection, project: str) -> list[str]:
    """Pinned first, then newest. The project's own hides a global one on the same topic."""
    query = (
        "SELECT pinned, time, topic, substr(text, 1, 400) FROM memories WHERE project = ?"
        " AND state = 'active' AND kind = 'preference' ORDER BY pinned DESC, time DESC LIMIT ?"
    )
    own = db.execute(query, (project, _MOST_PREFERENCES)).fetchall()
    topics = {row[2] for row in own if row[2]}
    general = [row for row in db.execute(query, ("", _MOST_PREFERENCES)) if row[2] not in topics]
    return list(dict.fromkeys(row[3] for row in sorted(own + general, reverse=True)))[:_MOST_PREFERENCES]


def own_thread(db: Connection, event: Event, project: str) -> list[int]:
    """The sessions that a starting one continues, newest first: itself, or those before a `/clear`."""
    values = {**event, "project": project, "since": event["time"] - LIFETIME}
    if event["detail"] in ("compact", "resume"):
        condition = "id = :session AND agent = :agent"
    elif event["detail"] != "clear":
        return []
    else:
        terminal = "pid = :pid AND (end_reason IN ('clear', 'swept') OR ended_at IS NULL)"
        just_cleared = f"end_reason = 'clear' AND seen_at > :time - {_CLEARED_WITHIN}"
        condition = (
            "project = :project AND seen_at > :since AND id != :session AND agent = :agent"
            f" AND {terminal if event['pid'] else just_cleared}"
        )
    rows = db.execute(f"SELECT n FROM sessions WHERE {condition} ORDER BY seen_at DESC LIMIT 5", values)
    return [n for (n,) in rows]


def unread(db: Connection, project: str, worktree: str, since: float) -> list[int]:
    """Sessions of this worktree whose last turns the worker has yet to read, newest first."""
    rows = db.execute(
        "SELECT n FROM sessions WHERE project = ? AND seen_at > ? AND worktree = ? AND NOT off"
        " AND prompts_seen AND (changes > 0 OR (ended_at IS NULL AND prompted_at > stopped_at))"
        " ORDER BY seen_at DESC LIMIT 5",
        (project, since, worktree),
    )
    return [n for (n,) in rows]


def followed(db: Connection, event: Event) -> tuple[int, int, float, float] | None:
    """For a session that is waiting: itself, whom it follows, when it started and what it was shown."""
    row: tuple[int, int, float, float] | None = db.execute(
        "SELECT n, follows, started_at, shown_as_of FROM sessions"
        " WHERE id = :session AND agent = :agent AND follows IS NOT NULL"
        f" AND stopped_at < started_at + {_STILL_NEWS}",
        event,
    ).fetchone()
    return row


def take_news(db: Connection, event: Event) -> bool:
    """Whether a sync has brought something since the session's start. True only once."""
    owed = "sessions WHERE id = :session AND agent = :agent AND news = 1"
    is_owed = db.execute(f"SELECT 1 FROM {owed}", event).fetchone()
    return bool(
        is_owed and db.execute("UPDATE " + owed.replace("WHERE", "SET news = 2 WHERE"), event).rowcount
    )


def advance(db: Connection, session: int, was_shown: float, now_shown: float | None) -> bool:
    """Notes what the session is shown now; None ends its wait. False if another hook came first."""
    cursor = db.execute(
        "UPDATE sessions SET follows = CASE WHEN :shown IS NULL THEN NULL ELSE follows END,"
        " shown_as_of = coalesce(:shown, 0) WHERE n = :n AND follows IS NOT NULL AND shown_as_of = :was",
        {"n": session, "was": was_shown, "shown": now_shown},
    )
    return cursor.rowcount == 1
