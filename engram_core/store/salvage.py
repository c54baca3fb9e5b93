"""Takes the memories and handoffs that can still be read out of a damaged database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from engram_core.model.memory import Change, Handoff, Memory
from engram_core.store import changelog
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


def salvage(db: Connection, damaged: Path) -> int:
    """Returns how many were new or newer. The file is only read."""
    by_entity: dict[str, list[Change]] = {}
    for row in _rows(damaged, "changes"):
        with suppress(msgspec.DecodeError, UnicodeError, TypeError, KeyError):
            change = msgspec.convert({**row, "fields": msgspec.json.decode(row["fields"])}, Change)
            by_entity.setdefault(change.entity_id, []).append(change)
    with transaction(db):
        for table in ("projects", "project_keys"):
            for row in _rows(damaged, table):
                with suppress(sqlite3.OperationalError):
                    db.execute(
                        f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", [*row.values()]
                    )
        return sum(_adopt(db, entity_id, changes) for entity_id, changes in by_entity.items())


def _adopt(db: Connection, entity_id: str, changes: list[Change]) -> bool:
    kind, entity = Memory if changes[0].entity == "memories" else Handoff, changes[0].entity
    state = changelog.replay(sorted(changelog.history(db, entity_id) + changes, key=lambda each: each.clock))
    try:
        msgspec.convert({**state, "id": entity_id}, kind)
    except msgspec.ValidationError:
        return False  # its first entry is lost
    if not state.keys() <= set(kind.__slots__) or not sum(changelog.adopt(db, each) for each in changes):
        return False
    changelog.set_current(db, entity, entity_id, state)
    return True


def _rows(path: Path, table: str) -> Iterator[dict[str, Any]]:
    """From each end, as far as the damage allows."""
    for order in ("ASC", "DESC"):
        with (
            suppress(sqlite3.Error, UnicodeError),
            closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db,
        ):
            db.row_factory = sqlite3.Row
            yield from map(dict, db.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"))
            return
