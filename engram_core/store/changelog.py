"""The one write path for memories and handoffs: a log entry and the current row, together."""

import secrets
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal

import msgspec

from engram_core.store.database import Connection, column, transaction, upsert

Entity = Literal["memories", "handoffs"]


def new_id() -> str:
    return secrets.token_hex(6)


def device(db: Connection) -> str:
    return str(column(db, "SELECT value FROM meta WHERE key = 'device'")[0])


def write(db: Connection, entity: Entity, entity_id: str, fields: Mapping[str, object]) -> None:
    fields = {name: value for name, value in fields.items() if name != "id"}
    with transaction(db):
        me = device(db)
        last = db.execute("SELECT seq, clock FROM changes WHERE device = ? ORDER BY seq DESC LIMIT 1", (me,))
        seq, clock = last.fetchone() or (0, 0)
        # A hybrid clock: milliseconds above a 16-bit counter, so it rises even when the time goes back.
        clock = max(int(time.time() * 1000) << 16, clock + 1)
        entry = (me, seq + 1, clock, entity, entity_id, msgspec.json.encode(fields).decode())
        db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", entry)
        upsert(db, entity, "id", {"id": entity_id, **fields})
        db.execute(f"INSERT OR IGNORE INTO wiki_due SELECT project FROM {entity} WHERE id = ?", (entity_id,))


def erase(db: Connection, entity_id: str, edit: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    """Rewrites an entity's past entries. Forgetting is the only exception to append-only."""
    rows = db.execute("SELECT device, seq, fields FROM changes WHERE entity_id = ?", (entity_id,)).fetchall()
    for writer, seq, fields in rows:
        edited = msgspec.json.encode(edit(msgspec.json.decode(fields))).decode()
        db.execute("UPDATE changes SET fields = ? WHERE device = ? AND seq = ?", (edited, writer, seq))
