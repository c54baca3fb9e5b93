"""The patterns last detected, and which of them the user has dismissed."""

import msgspec

from engram_core.model.pattern import Pattern
from engram_core.store import sightings
from engram_core.store.connection import Connection
from engram_core.store.database import column

_ORDER = ("error", "co-edit", "command", "hot-file", "tool-use", "streak")
_SIGHTED_AS = {"command": "command", "hot-file": "file", "tool-use": "tool"}


def of_project(db: Connection, project: str) -> list[Pattern]:
    """By kind, and within each the most frequent first."""
    query = (
        "SELECT body, d.key IS NOT NULL FROM patterns LEFT JOIN dismissals d USING (project, kind, key)"
        " WHERE project = ?"
    )
    found = []
    for body, dismissed in db.execute(query, (project,)):
        found.append(msgspec.json.decode(body, type=Pattern))
        found[-1].dismissed = bool(dismissed)
    return sorted(found, key=lambda p: (_ORDER.index(p.kind), -p.count, -p.last, p.title))


def replace(db: Connection, project: str, old: list[Pattern], new: list[Pattern]) -> None:
    before = {(pattern.kind, pattern.key): pattern for pattern in old}
    for pattern in new:
        if before.pop((pattern.kind, pattern.key), None) != pattern:
            row = (project, pattern.kind, pattern.key, pattern.count, pattern.hint, _encode(pattern))
            db.execute("INSERT OR REPLACE INTO patterns VALUES (?, ?, ?, ?, ?, ?)", row)
    gone = [(project, *key) for key in before]
    db.executemany("DELETE FROM patterns WHERE project = ? AND kind = ? AND key = ?", gone)


def _encode(pattern: Pattern) -> str:
    return msgspec.json.encode(pattern).decode()


def set_dismissed(db: Connection, project: str, kind: str, key: str, dismissed: bool) -> bool:
    """True if that changed anything."""
    query = (
        "INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?)"
        if dismissed
        else "DELETE FROM dismissals WHERE project = ? AND kind = ? AND key = ?"
    )
    return db.execute(query, (project, kind, key)).rowcount > 0


def due_projects(db: Connection) -> list[str]:
    return column(db, "SELECT id FROM projects WHERE patterns_due")


def all_sessions(db: Connection, pattern: Pattern) -> list[int]:
    """Newest first. The pattern itself holds only the last few."""
    if pattern.kind == "streak":
        low, high = pattern.source.split()
        return sightings.seen_between(db, pattern.project, "day", low, high, -1).newest
    kind, keys = {"error": ("error", [pattern.key]), "co-edit": ("file", pattern.files)}.get(
        pattern.kind
    ) or (
        _SIGHTED_AS[pattern.kind],
        [pattern.source],
    )
    return sightings.where_seen(db, pattern.project, kind, keys, -1).newest


def counts_by_project(db: Connection) -> dict[str, int]:
    query = (
        "SELECT project, count(*) FROM patterns WHERE (project, kind, key) NOT IN dismissals GROUP BY project"
    )
    return dict(db.execute(query))
