"""Brings patterns up to date. Each session is added to running tallies, so history is not read again."""

import time
from collections import defaultdict
from collections.abc import Callable

from engram_core.model.pattern import Sighting
from engram_core.patterns import checks, coedits, errors, habits, restarts, standing_out
from engram_core.patterns.observe import sightings_in
from engram_core.store import pages, patterns, sessions, sightings, step_log, tallies
from engram_core.store.connection import Connection
from engram_core.store.database import transaction

Progress = Callable[[int, int], object]  # takes the number of sessions done, and their total
# Hooks must spool during a transaction, which argues for short ones. But each commit rewrites much of
# the tallies.
_SESSIONS_A_COMMIT = 500
# Raise this with any change to what is counted or detected, so that existing stores are counted again.
_RULES_VERSION = "1"


def update(db: Connection, also_open: bool = False, advance: Progress = lambda *_: None) -> set[str]:
    """Counts new sessions and detects patterns again. Returns the projects that it looked at.

    A session that is still open waits for its digest, unless `also_open` is set.
    """
    if sightings.rules_version(db) != _RULES_VERSION:
        with transaction(db):
            sightings.adopt_rules(db, _RULES_VERSION)

    unobserved = sightings.unobserved_sessions(db, also_open)
    for start in range(0, len(unobserved), _SESSIONS_A_COMMIT):
        batch = unobserved[start : start + _SESSIONS_A_COMMIT]
        with transaction(db):
            _observe(db, batch)
        advance(start + len(batch), len(unobserved))

    due_projects = patterns.due_projects(db)
    for project in due_projects:
        with transaction(db):
            _detect(db, project)
    return set(due_projects)


def _observe(db: Connection, session_numbers: list[int]) -> None:
    by_project: dict[str, dict[int, list[Sighting]]] = defaultdict(dict)
    for number in session_numbers:
        session = sessions.get(db, number)
        steps = step_log.read(db, number)
        by_project[session.project][number] = sightings_in(steps, session.attended)
    for project, by_session in by_project.items():
        sightings.replace(db, project, by_session)


def _detect(db: Connection, project: str) -> None:
    previous = patterns.as_detected(db, project)
    previous_coedits = {pattern.key: pattern for pattern in previous if pattern.kind == "co-edit"}
    previous_errors = {pattern.key: pattern for pattern in previous if pattern.kind == "error"}
    detected_errors = list(errors.detect(db, project, previous_errors))
    fixes = {fix.target for error in detected_errors if error.hint for fix in error.fixes}
    detected = [
        *coedits.detect(db, project, previous_coedits),
        *detected_errors,
        *checks.detect(db, project, fixes),
        *habits.detect(db, project),
    ]
    patterns.replace(db, project, old=previous, new=detected)

    now = time.time()
    restarts.detect(db, project, now)
    standing_out.detect(db, project, now)

    tallies.mark_detected(db, project)
    pages.mark_due(db, [project])
