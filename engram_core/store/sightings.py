"""Stores what each session showed, and keeps the project's tallies in step with it.

All of it is derived from steps, so it can be thrown away and counted again.
"""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from engram_core.model.pattern import Attempt, Occurrences, SessionFriction, SessionStart, Sighting
from engram_core.model.session import Step
from engram_core.store import step_log, tallies
from engram_core.store.connection import Connection
from engram_core.store.database import column

NO_LIMIT = -1  # as SQLite's LIMIT spells it
_RECENT_SESSIONS = 10
_MOST_STARTS = 300


class SessionSighting(NamedTuple):
    session: int
    sighting: Sighting


class Correction(NamedTuple):
    session_id: str
    step: Step


_POSITIONS_OF_A_LONG_SESSION = 2000


def unobserved_sessions(db: Connection, also_open: bool) -> list[int]:
    """Returns the sessions whose sightings are out of date.

    Without `also_open`, an open session is left out, unless it has a job or must be counted again. It is
    counted whole, so a long one waits until it has grown by a tenth.
    """
    query = (
        "SELECT n FROM facts INDEXED BY facts_unobserved JOIN sessions ON n = session"
        " WHERE observed_seq != seq AND NOT prompts_only"
        " AND (? OR ended_at IS NOT NULL OR observed_seq < 0"
        "  OR (n IN (SELECT session FROM jobs) AND (observed_seq < ? OR seq > observed_seq * 1.1)))"
    )
    return column(db, query, (also_open, _POSITIONS_OF_A_LONG_SESSION))


def replace(db: Connection, project: str, by_session: Mapping[int, list[Sighting]]) -> None:
    """Replaces these sessions' sightings, and adds the difference to the project's tallies."""
    difference = tallies.Difference()
    for session, new_sightings in by_session.items():
        rows = db.execute("SELECT kind, key, times FROM sightings WHERE session = ?", (session,))
        old_counts = {(kind, key): times for kind, key, times in rows}
        difference.add_session(old_counts, new_sightings)
        db.execute("DELETE FROM sightings WHERE session = ?", (session,))
        _insert(db, project, session, new_sightings)
        db.execute("UPDATE facts SET observed_seq = seq WHERE session = ?", (session,))
    tallies.apply(db, project, difference)
    _mark_patterns_due(db, project)


def _insert(db: Connection, project: str, session: int, sightings: Iterable[Sighting]) -> None:
    db.executemany(
        "INSERT INTO sightings (session, project, kind, key, times, first, last, seq)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(session, project, s.kind, s.key, s.times, s.first, s.last, s.seq) for s in sightings],
    )


def look_again(db: Connection, session: int) -> None:
    """Makes the next update count the session again from its steps."""
    db.execute("UPDATE facts SET observed_seq = -1 WHERE session = ?", (session,))


def reset(db: Connection, project: str) -> None:
    """Makes the next update count the whole project again from its steps."""
    db.execute("DELETE FROM sightings WHERE project = ?", (project,))
    db.execute("DELETE FROM tallies WHERE project = ?", (project,))
    db.execute(
        "UPDATE facts SET observed_seq = -1 WHERE session IN (SELECT n FROM sessions WHERE project = ?)",
        (project,),
    )
    _mark_patterns_due(db, project)


def rules_version(db: Connection) -> str:
    """Returns the version of the rules that the sessions were counted by, or "" if none is recorded."""
    return "".join(column(db, "SELECT value FROM meta WHERE key = 'pattern_rules'"))


def adopt_rules(db: Connection, version: str) -> None:
    """Has everything that was counted by other rules counted and detected again."""
    db.execute("UPDATE facts SET observed_seq = -1 WHERE session IN (SELECT session FROM sightings)")
    db.execute("UPDATE tallies SET fresh = 1 WHERE kind = 'error'")
    db.execute("UPDATE projects SET patterns_due = 1 WHERE id IN (SELECT project FROM patterns)")
    db.execute("INSERT OR REPLACE INTO meta VALUES ('pattern_rules', ?)", (version,))


def mark_unobserved(db: Connection, session: int) -> None:
    """Has the session counted again, after a change to steps that were counted already."""
    db.execute("UPDATE facts SET observed_seq = -1 WHERE session = ?", (session,))


def _mark_patterns_due(db: Connection, project: str) -> None:
    db.execute("UPDATE projects SET patterns_due = 1 WHERE id = ?", (project,))


def _sessions_showing_all(keys: list[str]) -> str:
    """Returns the FROM and WHERE clauses, whose parameters are the project, the kind and each key."""
    conditions = ["project = ?", "kind = ?", "key = ?"]
    for _ in keys[1:]:
        conditions.append(
            "EXISTS (SELECT 1 FROM sightings WHERE session = s.session AND kind = s.kind AND key = ?)"
        )
    return "FROM sightings s WHERE " + " AND ".join(conditions)


def were_edited_together(db: Connection, project: str, files: list[str], least_sessions: int) -> bool:
    """Returns whether at least that many sessions each edited all of the files."""
    query = f"SELECT count(*) FROM (SELECT 1 {_sessions_showing_all(files)} LIMIT ?)"
    (count,) = db.execute(query, (project, "file", *files, least_sessions)).fetchone()
    return bool(count == least_sessions)


def occurrences(
    db: Connection, project: str, kind: str, keys: list[str], limit: int = _RECENT_SESSIONS
) -> Occurrences:
    """Returns the sessions that show all of these keys. All are counted, and the newest `limit` listed."""
    return _occurrences(db, _sessions_showing_all(keys), (project, kind, *keys), limit)


def occurrences_between_days(
    db: Connection, project: str, first_day: str, last_day: str, limit: int = _RECENT_SESSIONS
) -> Occurrences:
    """Returns the sessions with a prompt on any of these days, which are given as ISO dates."""
    clauses = "FROM sightings WHERE project = ? AND kind = ? AND key BETWEEN ? AND ?"
    return _occurrences(db, clauses, (project, "day", first_day, last_day), limit)


def _occurrences(db: Connection, clauses: str, parameters: tuple[str, ...], limit: int) -> Occurrences:
    totals_query = f"SELECT count(DISTINCT session), min(first), max(last) {clauses}"
    count, first, last = db.execute(totals_query, parameters).fetchone()
    newest_query = f"SELECT DISTINCT session {clauses} ORDER BY key DESC, last DESC LIMIT ?"
    newest = column(db, newest_query, (*parameters, limit))
    return Occurrences(sessions=count, first=first, last=last, newest_sessions=newest)


def latest(db: Connection, project: str, kind: str, key: str, limit: int) -> list[SessionSighting]:
    """Returns the latest sightings of one thing, newest first."""
    query = (
        "SELECT session, times, first, last, seq FROM sightings"
        " WHERE project = ? AND kind = ? AND key = ? ORDER BY last DESC LIMIT ?"
    )
    newest = []
    for session, times, first, last, seq in db.execute(query, (project, kind, key, limit)):
        sighting = Sighting(kind, key, times=times, first=first, last=last, seq=seq)
        newest.append(SessionSighting(session, sighting))
    return newest


def latest_step(db: Connection, project: str, kind: str, key: str) -> Step:
    """Returns the step in which the thing was last seen."""
    (newest,) = latest(db, project, kind, key, limit=1)
    return step_log.one(db, newest.session, newest.sighting.seq)


def latest_corrections(db: Connection, project: str, limit: int) -> list[Correction]:
    """Returns the user's latest corrections, newest first, without those whose step is gone."""
    query = (
        "SELECT id, n, seq FROM sightings s JOIN sessions ON n = session"
        " WHERE s.project = ? AND kind = 'correction' ORDER BY last DESC LIMIT ?"
    )
    corrections = []
    for session_id, session, seq in db.execute(query, (project, limit)):
        step = step_log.one(db, session, seq)
        if step.kind:
            corrections.append(Correction(session_id, step))
    return corrections


def starts_since(db: Connection, project: str, since: float) -> list[SessionStart]:
    """Returns the last few hundred starts of attended sessions, oldest first."""
    query = (
        "SELECT last, session FROM sightings"
        " WHERE project = ? AND kind = ? AND key = '' AND last > ? ORDER BY last DESC LIMIT ?"
    )
    newest_first = db.execute(query, (project, "start", since, _MOST_STARTS)).fetchall()
    return [SessionStart(time, session) for time, session in reversed(newest_first)]


def start_of_latest(db: Connection, project: str, sessions: int) -> float:
    """Returns when the latest so many attended sessions began, or 0 if there are fewer."""
    query = (
        "SELECT last FROM sightings WHERE project = ? AND kind = 'start' AND key = ''"
        " ORDER BY last DESC LIMIT 1 OFFSET ?"
    )
    times = column(db, query, (project, sessions - 1))
    return float(times[0]) if times else 0


def span(db: Connection, project: str) -> float:
    """Returns the seconds from the first session that edited anything to the latest."""
    edits = "FROM sightings WHERE project = ?1 AND kind = 'editing' AND key = ''"
    (seconds,) = db.execute(
        f"SELECT (SELECT max(last) {edits}) - (SELECT min(last) {edits})", (project,)
    ).fetchone()
    return float(seconds or 0)


def set_restart_clusters(db: Connection, project: str, last_starts: Iterable[SessionStart]) -> None:
    """Replaces the project's restart clusters, given the start that completed each.

    They are stored apart because they are the one friction signal that no session shows by itself.
    """
    kind = "friction"
    key = "restart-cluster"
    db.execute("DELETE FROM sightings WHERE project = ? AND kind = ? AND key = ?", (project, kind, key))
    for start in last_starts:
        sighting = Sighting(kind, key, times=1, first=start.time, last=start.time, seq=0)
        _insert(db, project, start.session, [sighting])


def attempt(db: Connection, session: int) -> Attempt:
    query = "SELECT title, first_at, last_at FROM facts WHERE session = ?"
    title, first, last = db.execute(query, (session,)).fetchone()
    keys = "SELECT key FROM sightings WHERE session = ? AND kind = ?"
    files = frozenset(column(db, keys, (session, "file")))
    return Attempt(title, first, last, files, was_given_up=bool(column(db, keys, (session, "given-up"))))


def friction_by_session(db: Connection, project: str, limit: int) -> list[SessionFriction]:
    """Returns the project's latest attended sessions, newest first."""
    query = """
        SELECT starts.session, start, key, times, first, last, seq FROM (
            SELECT session, last AS start FROM sightings WHERE project = ? AND kind = 'start' AND key = ''
            ORDER BY last DESC LIMIT ?
        ) starts LEFT JOIN sightings s ON s.session = starts.session AND kind = 'friction'
        ORDER BY start DESC
    """
    sessions: dict[int, SessionFriction] = {}
    for session, start, signal, times, first, last, seq in db.execute(query, (project, limit)):
        friction = sessions.setdefault(session, SessionFriction(session, start, signals={}))
        if signal:
            friction.signals[signal] = Sighting("friction", signal, times, first, last, seq)
    return list(sessions.values())


def set_standing_out(db: Connection, project: str, evidence: Mapping[str, list[SessionFriction]]) -> None:
    """Replaces the signals that stand out in the project, given the sessions that make each do so."""
    kind = "standing-out"
    db.execute("DELETE FROM sightings WHERE project = ? AND kind = ?", (project, kind))
    for signal, sessions in evidence.items():
        for each in sessions:
            seen = each.signals[signal]
            _insert(db, project, each.session, [dataclasses.replace(seen, kind=kind)])
