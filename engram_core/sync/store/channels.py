"""The books of each sync target: which files were read or written, by whom, and when."""

import secrets
from collections.abc import Collection
from typing import Literal

from msgspec import Struct, structs

from engram_core.store import outbox
from engram_core.store.connection import Connection
from engram_core.store.database import column, select, transaction, upsert

FileState = Literal["sending", "own", "covered", "read", "refused"]


class Channel(Struct, frozen=True):
    id: str
    project: str  # empty for the user's own devices
    rule: str  # the kinds of memory that a team gets unasked
    number: int  # of this device's last segment
    due: bool  # at once, and not only when its minute is up
    attempted_at: float
    pushed_at: float
    pulled_at: float
    problem: str


class File(Struct, frozen=True):
    name: str
    stamp: str
    state: FileState
    problem: str = ""


class Device(Struct, frozen=True):
    id: str
    name: str
    time: float


def every(db: Connection) -> dict[str, Channel]:
    return {each.id: each for each in select(db, Channel, "SELECT * FROM channels")}


def update(db: Connection, channel: str, **fields: object) -> None:
    upsert(db, "channels", "id", {"id": channel, **fields})


def open_channel(db: Connection, channel: str, project: str, rule: str) -> None:
    """One that the database does not know, be it new or restored, starts by sending everything."""
    with transaction(db):
        known = every(db).get(channel)
        if not known or (known.project, known.rule) != (project, rule):
            update(db, channel, project=project, rule=rule)
            outbox.queue_everything(db, channel)


def keep_only(db: Connection, channels: Collection[str]) -> None:
    for gone in every(db).keys() - set(channels):
        with transaction(db):
            db.execute("DELETE FROM channels WHERE id = ?", (gone,))
            for table in ("outbox", "segments", "devices"):  # notes stay, or rejoining would show them again
                db.execute(f"DELETE FROM {table} WHERE channel = ?", (gone,))


def ask_for_pull(db: Connection) -> None:
    db.execute("UPDATE channels SET due = 1")


def files(db: Connection, channel: str) -> dict[str, File]:
    return {each.name: each for each in select(db, File, "SELECT * FROM segments WHERE channel = ?", channel)}


def note_file(db: Connection, channel: str, file: File) -> None:
    upsert(db, "segments", "channel, name", {"channel": channel, **structs.asdict(file)})


def drop_files(db: Connection, channel: str, names: Collection[str]) -> None:
    """This device's own stay known, as one that a sync tool brings back must not pass for a copy's."""
    rows, which = [(channel, name) for name in names], "WHERE channel = ? AND name = ?"
    db.executemany(f"DELETE FROM segments {which} AND state IN ('read', 'refused')", rows)
    db.executemany(f"UPDATE segments SET state = 'covered' {which} AND state != 'covered'", rows)


def mark_covered(db: Connection, channel: str, names: Collection[str]) -> None:
    query = "UPDATE segments SET state = 'covered' WHERE channel = ? AND name = ? AND state = 'own'"
    db.executemany(query, [(channel, name) for name in names])


def devices(db: Connection, channel: str) -> list[Device]:
    return select(db, Device, "SELECT * FROM devices WHERE channel = ? ORDER BY time DESC", channel)


def note_device(db: Connection, channel: str, device: Device) -> None:
    db.execute(
        "INSERT INTO devices VALUES (?, ?, ?, ?) ON CONFLICT (channel, id) DO UPDATE"
        " SET name = excluded.name, time = excluded.time WHERE excluded.time >= time",
        (channel, device.id, device.name, device.time),
    )


def home(db: Connection) -> str:
    """Where this database was when it last synced."""
    return "".join(column(db, "SELECT value FROM meta WHERE key = 'home'"))


def settle_at(db: Connection, place: str, as_new_device: bool) -> None:
    """A new device reads what was written under its old name as anyone else's."""
    with transaction(db):
        db.execute("INSERT OR REPLACE INTO meta VALUES ('home', ?)", (place,))
        if as_new_device:
            db.execute("UPDATE meta SET value = ? WHERE key = 'device'", (secrets.token_hex(8),))
            db.execute("UPDATE channels SET number = 0")
            db.execute("UPDATE segments SET state = 'read' WHERE state != 'refused'")
            for channel in every(db):  # nobody is left to mend the old name's files
                outbox.queue_everything(db, channel)
