"""Reading requests about how to work. They are written by `memories.gate`, through the change log."""

import json
from collections.abc import Iterable

from engram_core.model.work_request import WorkRequest
from engram_core.store.connection import Connection
from engram_core.store.database import select, select_one


def get(db: Connection, request_id: str) -> WorkRequest | None:
    return select_one(db, WorkRequest, "SELECT * FROM requests WHERE id = ?", request_id)


def starting_with(db: Connection, prefix: str) -> list[WorkRequest]:
    query = "SELECT * FROM requests WHERE id >= ?1 AND id < ?1 || '~' AND state != 'forgotten'"
    return select(db, WorkRequest, query, prefix)


def with_evidence(db: Connection, evidence: Iterable[str]) -> list[WorkRequest]:
    query = """
        SELECT * FROM requests WHERE state IN ('active', 'dropped') AND EXISTS (
            SELECT 1 FROM json_each(nullif(evidence, '')) WHERE value IN (SELECT value FROM json_each(?))
        )
    """
    return select(db, WorkRequest, query, json.dumps(list(evidence)))


def not_forgotten(db: Connection) -> list[WorkRequest]:
    return select(db, WorkRequest, "SELECT * FROM requests WHERE state != 'forgotten' ORDER BY time")


def of_project(db: Connection, project: str) -> list[WorkRequest]:
    """Returns every asking in any state, the oldest first."""
    return select(db, WorkRequest, "SELECT * FROM requests WHERE project = ? ORDER BY time", project)


def on_topic(db: Connection, project: str, topic: str) -> list[WorkRequest]:
    """Returns the askings that stand or were dropped, the oldest first."""
    query = (
        "SELECT * FROM requests WHERE project = ? AND topic = ? AND state IN ('active', 'dropped')"
        " ORDER BY time"
    )
    return select(db, WorkRequest, query, project, topic)
