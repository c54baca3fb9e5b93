"""Gives the commands that an older release stored what a new reading shows: hidden failures, and names."""

from collections import defaultdict
from collections.abc import Iterable

from engram_core.model.session import Step
from engram_core.store import sightings, step_log
from engram_core.store.connection import Connection
from engram_core.text import causes
from engram_core.text.output_lines import without_task

_Identity = tuple[int, str, str, bool]


def update(db: Connection, session: int, fresh_steps: list[Step], forgotten_at: float) -> None:
    """Changes only errors and signatures, and none from before a forget whose words may be unknown."""
    steps = step_log.read(db, session)
    fresh_runs = _runs_by_identity(fresh_steps)
    has_changed = False
    for identity, runs in _runs_by_identity(steps).items():
        if len(runs) != len(fresh_runs[identity]) or runs[0].time < forgotten_at:
            continue
        for stored, fresh in zip(runs, fresh_runs[identity], strict=True):
            before = (stored.error, stored.signature)
            _take_from(fresh, stored)
            has_changed = has_changed or before != (stored.error, stored.signature)
    if has_changed:
        step_log.replace(db, session, steps)
        sightings.mark_unobserved(db, session)


def _runs_by_identity(steps: Iterable[Step]) -> defaultdict[_Identity, list[Step]]:
    """Two readings may number steps differently, so their positions are no part of it."""
    runs = defaultdict(list)
    for step in steps:
        if step.kind == "run" and not step.call:
            runs[step.time, step.target, step.outcome, step.subagent].append(step)
    return runs


def _take_from(fresh: Step, stored: Step) -> None:
    """Where the line gives the new signature, the old one stays: it leads to the page that the error had."""
    had_signature = stored.failed and stored.signature != ""
    if had_signature and without_task(stored.error).strip() == fresh.error:
        return
    stored.error = fresh.error
    if not had_signature or not causes.causes_in(fresh.error, fresh.target):
        stored.signature = fresh.signature
