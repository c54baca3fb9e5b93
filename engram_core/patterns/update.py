"""Brings patterns up to date. Each session is added to running tallies, so history is not read again."""

import time
from collections import defaultdict
from collections.abc import Callable

from engram_core.model.pattern import Sighting
from engram_core.patterns.coedits import co_edits
from engram_core.patterns.errors import recurring_errors
from engram_core.patterns.friction import restart_clusters
from engram_core.patterns.habits import habits
from engram_core.patterns.observe import sightings_in
from engram_core.store import pages, patterns, resume, sessions, sightings, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction

Progress = Callable[[int, int], object]  # sessions done, and in all
_SESSIONS_A_COMMIT = 500  # hooks must spool meanwhile, but each commit rewrites much of the tallies


def update(db: Connection, also_open: bool = False, advance: Progress = lambda *_: None) -> set[str]:
    """Returns the projects that were looked at. An open session waits for its digest unless `also_open`."""
    unseen = sightings.unobserved(db, also_open)
    for start in range(0, len(unseen), _SESSIONS_A_COMMIT):
        with transaction(db):
            _observe(db, unseen[start : start + _SESSIONS_A_COMMIT])
        advance(min(start + _SESSIONS_A_COMMIT, len(unseen)), len(unseen))
    due = patterns.due_projects(db)
    for project in due:
        with transaction(db):
            _detect(db, project)
    return set(due)


def _observe(db: Connection, numbers: list[int]) -> None:
    by_project: dict[str, dict[int, list[Sighting]]] = defaultdict(dict)
    for n in numbers:
        session = sessions.get(db, n)
        by_project[session.project][n] = sightings_in(step_log.read(db, n), session.attended)
    for project, seen in by_project.items():
        sightings.replace(db, project, seen)


def _detect(db: Connection, project: str) -> None:
    known = patterns.of_project(db, project)
    found = [
        *co_edits(db, project, {pattern.key: pattern for pattern in known if pattern.kind == "co-edit"}),
        *recurring_errors(
            db, project, {pattern.key: pattern for pattern in known if pattern.kind == "error"}
        ),
        *habits(db, project),
    ]
    patterns.replace(db, project, known, found)
    starts = sightings.starts_since(db, project, time.time() - resume.FRICTION_WINDOW)
    sightings.set_restart_clusters(db, project, list(restart_clusters(starts)))
    sightings.mark_detected(db, project)
    pages.mark_due(db, [project])
