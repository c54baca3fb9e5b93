"""Reading threads. They are written by `memories.gate`, through the change log."""

from dataclasses import asdict, dataclass

from engram_core.model.thread import Thread
from engram_core.store.connection import Connection
from engram_core.store.database import select, select_one, upsert
from engram_core.store.resume import QUIET_AFTER


@dataclass(frozen=True)
class BranchSighting:
    """How a thread's branch stood when this device last looked."""

    thread: str
    tip: str
    main_tips: str  # joined by spaces
    was_apart: bool  # it had work that no main line had


def get(db: Connection, thread_id: str) -> Thread | None:
    return select_one(db, Thread, "SELECT * FROM threads WHERE id = ?", thread_id)


def starting_with(db: Connection, prefix: str) -> list[Thread]:
    query = "SELECT * FROM threads WHERE id >= ?1 AND id < ?1 || '~' AND state != 'forgotten'"
    return select(db, Thread, query, prefix)


def open_at(db: Connection, project: str | None, now: float) -> list[Thread]:
    """Returns those that have neither ended nor gone quiet, the last touched first. None is every project."""
    query = (
        "SELECT * FROM threads WHERE project = coalesce(?, project) AND state = 'active' AND time > ?"
        " ORDER BY time DESC"
    )
    return select(db, Thread, query, project, now - QUIET_AFTER)


def of_project(db: Connection, project: str | None) -> list[Thread]:
    """Returns the quiet and the closed ones too, the last touched first."""
    query = (
        "SELECT * FROM threads WHERE project = coalesce(?, project) AND state IN ('active', 'closed')"
        " ORDER BY time DESC"
    )
    return select(db, Thread, query, project)


def not_forgotten(db: Connection) -> list[Thread]:
    return select(db, Thread, "SELECT * FROM threads WHERE state != 'forgotten'")


def last_sighting(db: Connection, thread_id: str) -> BranchSighting | None:
    return select_one(db, BranchSighting, "SELECT * FROM branch_sightings WHERE thread = ?", thread_id)


def save_sighting(db: Connection, sighting: BranchSighting) -> None:
    upsert(db, "branch_sightings", "thread", asdict(sighting))


def prune_sightings(db: Connection) -> None:
    db.execute(
        "DELETE FROM branch_sightings WHERE thread NOT IN (SELECT id FROM threads WHERE state = 'active')"
    )
