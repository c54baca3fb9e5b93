"""Stores the patterns that were last detected, and which of them the user has dismissed."""

import msgspec

from engram_core.model.pattern import Pattern, ranked
from engram_core.store import sightings
from engram_core.store.connection import Connection
from engram_core.store.database import column

_SIGHTING_KINDS = {
    "error": "error",
    "co-edit": "file",
    "command": "command",
    "hot-file": "file",
    "tool-use": "tool",
}


def of_project(db: Connection, project: str) -> list[Pattern]:
    """Returns the project's patterns in the order of a report, with the folded ones last."""
    return ranked(as_detected(db, project))


def as_detected(db: Connection, project: str) -> list[Pattern]:
    """Returns the project's patterns as they were stored, the most frequent first."""
    query = (
        "SELECT body, d.key IS NOT NULL FROM patterns LEFT JOIN dismissals d USING (project, kind, key)"
        " WHERE project = ? ORDER BY count DESC, key"
    )
    patterns = []
    for body, dismissed in db.execute(query, (project,)):
        pattern = msgspec.json.decode(body, type=Pattern)
        pattern.dismissed = bool(dismissed)
        patterns.append(pattern)
    return patterns


def replace(db: Connection, project: str, old: list[Pattern], new: list[Pattern]) -> None:
    """Replaces the project's `old` patterns with the `new` ones, writing only those that differ."""
    unmatched = {(pattern.kind, pattern.key): pattern for pattern in old}
    for pattern in new:
        stored = unmatched.pop((pattern.kind, pattern.key), None)
        if stored != pattern:
            _save(db, project, pattern)
    db.executemany(
        "DELETE FROM patterns WHERE project = ? AND kind = ? AND key = ?",
        [(project, pattern.kind, pattern.key) for pattern in unmatched.values()],
    )


def _save(db: Connection, project: str, pattern: Pattern) -> None:
    body = msgspec.json.encode(pattern).decode()
    db.execute(
        "INSERT OR REPLACE INTO patterns (project, kind, key, count, hint, body) VALUES (?, ?, ?, ?, ?, ?)",
        (project, pattern.kind, pattern.key, pattern.count, pattern.hint, body),
    )


def set_dismissed(db: Connection, project: str, kind: str, key: str, dismissed: bool) -> bool:
    """Dismisses or restores a pattern, and returns whether that changed anything."""
    if dismissed:
        statement = "INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?)"
    else:
        statement = "DELETE FROM dismissals WHERE project = ? AND kind = ? AND key = ?"
    return db.execute(statement, (project, kind, key)).rowcount > 0


def dismissed_keys(db: Connection, project: str, kind: str) -> set[str]:
    return set(column(db, "SELECT key FROM dismissals WHERE project = ? AND kind = ?", (project, kind)))


def due_projects(db: Connection) -> list[str]:
    """Returns the projects whose patterns must be detected again."""
    return column(db, "SELECT id FROM projects WHERE patterns_due")


def all_sessions(db: Connection, pattern: Pattern) -> list[int]:
    """Returns every session that shows the pattern, newest first. The pattern holds only the last few."""
    if pattern.kind == "streak":
        first_day, last_day = pattern.source.split()
        seen = sightings.occurrences_between_days(
            db, pattern.project, first_day, last_day, sightings.NO_LIMIT
        )
    elif pattern.is_convention:
        seen = sightings.occurrences(db, pattern.project, "tested", [""], sightings.NO_LIMIT)
    else:
        kind = _SIGHTING_KINDS[pattern.kind]
        seen = sightings.occurrences(db, pattern.project, kind, _sighting_keys(pattern), sightings.NO_LIMIT)
    return seen.newest_sessions


def _sighting_keys(pattern: Pattern) -> list[str]:
    if pattern.kind == "error":
        return [pattern.source or pattern.key]
    if pattern.kind == "co-edit":
        return pattern.files
    return [pattern.source]


def counts_by_project(db: Connection) -> dict[str, int]:
    """Returns how many patterns each project has, without the dismissed ones."""
    query = (
        "SELECT project, count(*) FROM patterns WHERE (project, kind, key) NOT IN dismissals GROUP BY project"
    )
    return dict(db.execute(query))
