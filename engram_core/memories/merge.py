"""Merges projects that have turned out to be one."""

from typing import get_args

from engram_core.memories import gate, open_work, rivals
from engram_core.model.memory import Entity
from engram_core.store import projects
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


def merge_pending(db: Connection) -> set[str]:
    """Carries out the merges that were asked for, and returns the projects involved."""
    involved = set()
    for old, new in projects.pending_merges(db).items():
        with transaction(db):
            projects.keep_local_folder(db, old, new)
            for entity in get_args(Entity):
                for entity_id in projects.entity_ids(db, entity, old):
                    gate.restate(db, entity, entity_id, {"project": new})
            projects.move_rows(db, old, new)
            rivals.settle_every_topic(db)
            open_work.close_duplicates(db, new)
        involved |= {old, new}
    return involved
