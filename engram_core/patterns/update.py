"""Brings patterns up to date. Each session is added to running tallies, so history is not read again."""

import time
from collections.abc import Callable
from itertools import islice

from engram_core.patterns.coedits import co_edits
from engram_core.patterns.errors import recurring_errors
from engram_core.patterns.friction import restart_clusters
from engram_core.patterns.habits import habits
from engram_core.patterns.observe import sightings_in
from engram_core.store import facts, pages, patterns, resume, sessions, sightings
from engram_core.store.database import Connection, transaction

Progress = Callable[[int, int], object]  # sessions done, and in all
_SESSIONS_A_COMMIT = 50  # so that hooks are not locked out for long


def update(db: Connection, also_open: bool = False, advance: Progress = lambda *_: None) -> set[str]:
    """Returns the projects that were looked at. An open session waits for its digest unless `also_open`."""
    unseen = sightings.unobserved(db, also_open)
    remaining, done = iter(unseen), 0
    while batch := list(islice(remaining, _SESSIONS_A_COMMIT)):
        with transaction(db):
            for n in batch:
                session = sessions.get(db, n)
                sightings.replace(db, session, sightings_in(facts.steps(db, n), session.attended))
        done += len(batch)
        advance(done, len(unseen))
    due = patterns.due_projects(db)
    for project in due:
        with transaction(db):
            _detect(db, project)
    return set(due)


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
