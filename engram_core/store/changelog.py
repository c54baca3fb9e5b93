"""The one write path for memories and handoffs: a log entry and the current row, together."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any, Literal, NamedTuple

import msgspec

from engram_core.model.memory import Change, Entity
from engram_core.store import outbox
from engram_core.store.connection import Connection
from engram_core.store.database import column, select, transaction, upsert


class _Action(NamedTuple):
    batch: str
    action: str
    author: str
    undoes: str = ""


SETTLE = "settle"  # the action by which the later of two devices' preferences replaces the other

_SEALS = {"import": "sealed", "share": "sealed_by_share"}
_ACTION: ContextVar[_Action | None] = ContextVar("action", default=None)


def new_id() -> str:
    return secrets.token_hex(6)


def device(db: Connection) -> str:
    return str(column(db, "SELECT value FROM meta WHERE key = 'device'")[0])


@contextmanager
def action(db: Connection, name: str, author: str, undoes: str = "", apart: bool = False) -> Iterator[None]:
    """One transaction, whose changes history shows under this name and `undo` takes back together.

    Inside another it is part of that one, unless it is to stand `apart`.
    """
    outer = _ACTION.set((not apart and _ACTION.get()) or _Action(new_id(), name, author, undoes))
    try:
        with transaction(db):
            yield
    finally:
        _ACTION.reset(outer)


def write(db: Connection, entity: Entity, entity_id: str, fields: Mapping[str, object]) -> None:
    fields = {name: value for name, value in fields.items() if name != "id"}
    with transaction(db):
        me = device(db)
        seq, clock = _last_of(db, me)
        (theirs,) = column(
            db, "SELECT coalesce(max(clock), 0) FROM changes WHERE entity_id = ?", (entity_id,)
        )
        # A hybrid clock: milliseconds above a 16-bit counter, so it rises even when the time goes back.
        clock = max(int(time.time() * 1000) << 16, clock + 1, theirs + 1)
        doing = _ACTION.get() or _Action(new_id(), "change", "engram")
        if doing.action == SETTLE:  # so that it yields to any change that this device has yet to see
            clock = theirs + 1
        is_rewording = theirs and entity == "memories" and "text" in fields
        follows = (
            " ".join(each.batch for each in _last_wordings(history(db, entity_id))) if is_rewording else ""
        )
        _append(db, Change(me, seq + 1, clock, entity, entity_id, fields, *doing, follows))
        set_current(db, entity, entity_id, fields)
        if doing.action in ("digest", "forget"):
            outbox.hurry(db)


def _last_wordings(changes: list[Change]) -> list[Change]:
    """Those that no other was written after, newest first. One that names none follows all before it."""
    last: dict[str, Change] = {}
    for change in (each for each in changes if "text" in each.fields):
        last = {batch: each for batch, each in last.items() if change.follows and batch not in change.follows}
        last[change.batch] = change
    return list(last.values())[::-1]


def wordings_at_odds(changes: list[Change]) -> list[Change]:
    """More than one where two devices have each reworded a memory without knowing of the other."""
    different: dict[str, Change] = {}
    for change in _last_wordings(changes):
        if change.fields["text"]:  # a withdrawn one comes without its words
            different.setdefault(change.fields["text"], change)
    return list(different.values())


def _last_of(db: Connection, writer: str) -> tuple[int, int]:
    query = "SELECT seq, clock FROM changes WHERE device = ? ORDER BY seq DESC LIMIT 1"
    return db.execute(query, (writer,)).fetchone() or (0, 0)


def _append(db: Connection, change: Change) -> None:
    row = {name: getattr(change, name) for name in Change.__slots__}
    row["fields"] = msgspec.json.encode(change.fields).decode()
    db.execute(
        f"INSERT INTO changes ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )


def set_current(
    db: Connection, entity: Entity, entity_id: str, fields: Mapping[str, object], came_from: str = ""
) -> None:
    """Only for fields that the log already holds. It is sent on every channel but its own."""
    upsert(db, entity, "id", {"id": entity_id, **fields})
    outbox.queue_entity(db, entity, entity_id, came_from)
    db.execute(f"INSERT OR REPLACE INTO wiki_due SELECT project, 0 FROM {entity} WHERE id = ?", (entity_id,))


def adopt(db: Connection, change: Change) -> bool:
    """Logs an entry that was made elsewhere, unless it is here already."""
    known = "SELECT 1 FROM changes WHERE entity_id = ? AND clock = ? AND batch = ?"
    if column(db, known, (change.entity_id, change.clock, change.batch)):
        return False
    if column(db, "SELECT 1 FROM changes WHERE device = ? AND seq = ?", (change.device, change.seq)):
        # Two copies of one data folder have both written under this number.
        copy = f"{device(db)}-adopted"
        change = Change(**{**asdict(change), "device": copy, "seq": _last_of(db, copy)[0] + 1})
    _append(db, change)
    return True


def history(db: Connection, entity_id: str) -> list[Change]:
    return select(db, Change, "SELECT * FROM changes WHERE entity_id = ? ORDER BY clock, batch", entity_id)


def replay(changes: list[Change]) -> dict[str, Any]:
    """The later change of each field wins, and the first forget beats them all."""
    forgets = [change for change in changes if change.fields.get("state") == "forgotten"]
    fields = {name: value for change in changes + forgets[:1] for name, value in change.fields.items()}
    if forgets and "evidence" in fields:
        fields["evidence"] = list(
            dict.fromkeys(each for c in changes for each in c.fields.get("evidence", ()))
        )
    return fields


def of_batch(db: Connection, batch: str) -> list[Change]:
    return select(db, Change, "SELECT * FROM changes WHERE batch = ? ORDER BY clock", batch)


def last_standing(db: Connection, entity_id: str = "") -> Change | None:
    """The last change that is no undo and is not undone: of one entity, or else asked for on this device."""
    undone = "SELECT undoes FROM changes WHERE undoes != ''" + (" AND entity_id = ?1" if entity_id else "")
    standing = f"undoes = '' AND batch NOT IN ({undone})"
    if entity_id:
        query = f"SELECT * FROM changes WHERE entity_id = ?1 AND {standing} ORDER BY clock DESC LIMIT 1"
    else:
        asked = f"action NOT IN ('digest', 'change', 'share', 'unshare', '{SETTLE}')"
        query = f"SELECT * FROM changes WHERE device = ? AND {asked} AND {standing} ORDER BY seq DESC LIMIT 1"
    return next(iter(select(db, Change, query, entity_id or device(db))), None)


def erase(db: Connection, entity_id: str, edit: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    """Rewrites an entity's past entries. Forgetting is the only exception to append-only."""
    for change in history(db, entity_id):
        rewrite(db, change, edit(change.fields))


def rewrite(db: Connection, change: Change, fields: dict[str, Any]) -> None:
    values = (msgspec.json.encode(fields).decode(), change.device, change.seq)
    db.execute("UPDATE changes SET fields = ? WHERE device = ? AND seq = ?", values)


def seal(db: Connection, by: Literal["import", "share"]) -> None:
    """After something that `undo` cannot take back, it must not take an earlier change for it."""
    db.execute("DELETE FROM meta WHERE key GLOB 'sealed*'")
    db.execute("INSERT INTO meta VALUES (?, ?)", (_SEALS[by], _last_of(db, device(db))[0]))


def sealed_by(db: Connection, change: Change) -> str:
    query = "SELECT 1 FROM meta WHERE key = ? AND CAST(value AS INTEGER) >= ?"
    return next((by for by, key in _SEALS.items() if column(db, query, (key, change.seq))), "")
