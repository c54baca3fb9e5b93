"""Finds restart clusters: three sessions within half an hour, each another try at the one before."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise

from engram_core.model.pattern import Attempt, SessionStart
from engram_core.store import resume, sightings
from engram_core.store.connection import Connection
from engram_core.text.likeness import NEARLY_THE_SAME, likeness

_CLUSTER_STARTS = 3
_CLUSTER_SECONDS = 30 * 60
_RELATED = 0.3  # the likeness of two titles


def detect(db: Connection, project: str, now: float) -> None:
    starts = sightings.starts_since(db, project, now - resume.FRICTION_WINDOW)
    attempt_of = cache(partial(sightings.attempt, db))
    sightings.set_restart_clusters(db, project, list(_clusters(starts, attempt_of)))


def _clusters(starts: list[SessionStart], attempt_of: Callable[[int], Attempt]) -> Iterator[SessionStart]:
    """Yields the start that completes each cluster. `starts` must be oldest first."""
    cluster: list[SessionStart] = []
    for start in starts:
        cluster = [earlier for earlier in cluster if start.time - earlier.time <= _CLUSTER_SECONDS]
        cluster = [*cluster, start][-_CLUSTER_STARTS:]
        if len(cluster) < _CLUSTER_STARTS:
            continue
        attempts = [attempt_of(each.session) for each in cluster]
        if all(_is_retry(earlier, later) for earlier, later in pairwise(attempts)):
            yield start
            cluster = []


def _is_retry(earlier: Attempt, later: Attempt) -> bool:
    if earlier.last > later.first:
        return False  # they ran side by side
    shares_files = not earlier.files.isdisjoint(later.files)
    title_likeness = 1 if earlier.title == later.title else likeness(earlier.title, later.title)
    if earlier.was_given_up:
        return shares_files or title_likeness >= _RELATED
    # A slash command is the same words for whatever task is at hand.
    is_same_request = title_likeness >= NEARLY_THE_SAME and not earlier.title.startswith("/")
    return is_same_request and (shares_files or not earlier.files)
