"""When each repository was excluded, so that a turn of that time stays unread after `include`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from engram_core.project import FOLDER_KEY
from engram_core.store.connection import Connection
from engram_core.store.database import column
from engram_core.text import jsontext


class Period(NamedTuple):
    """An exclusion that has ended."""

    since: float
    until: float
    place_keys: frozenset[str]  # the project's at that time, which a later merge must not widen

    def overlaps(self, start: float, end: float) -> bool:
        return start <= self.until and end >= self.since


@contextmanager
def noting_switches(db: Connection) -> Iterator[None]:
    """Begins a period for each project that the block excludes, and ends that of each that it includes."""
    before = _excluded(db)
    yield
    after = _excluded(db)
    now = time.time()
    for project in after - before:
        db.execute("INSERT INTO exclusion_periods (project, since) VALUES (?, ?)", (project, now))
    for project in before - after:
        _end(db, project, now)
    if after - before:  # an open session may have stored a turn that was there
        db.execute(
            "UPDATE sessions SET changes = changes + 1"
            " WHERE ended_at IS NULL AND NOT off AND route != '' AND n IN (SELECT session FROM facts)"
        )


def ended(db: Connection) -> list[Period]:
    rows = db.execute("SELECT since, until, place_keys FROM exclusion_periods WHERE until ORDER BY n")
    return [Period(since, until, frozenset(jsontext.loads(keys))) for since, until, keys in rows]


def keys_of(db: Connection, project: str) -> list[str]:
    return column(db, "SELECT key FROM project_keys WHERE project = ?", (project,))


def _excluded(db: Connection) -> set[str]:
    return set(column(db, "SELECT id FROM projects WHERE excluded"))


def _end(db: Connection, project: str, now: float) -> None:
    keys = keys_of(db, project)
    keys += column(db, "SELECT ? || root FROM projects WHERE id = ? AND root != ''", (FOLDER_KEY, project))
    values = (now, jsontext.dumps(keys), project)
    update = "UPDATE exclusion_periods SET until = ?, place_keys = ? WHERE project = ? AND until IS NULL"
    if not db.execute(update, values).rowcount:
        # The exclusion came from a marker or an export, which do not say when it began.
        insert = "INSERT INTO exclusion_periods (until, place_keys, project, since) VALUES (?, ?, ?, 0)"
        db.execute(insert, values)
