"""Pairs that may conflict. `second` is empty where one memory has two wordings."""

from dataclasses import dataclass

from engram_core.model.memory import Memory
from engram_core.store.connection import Connection
from engram_core.store.database import column, select


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    proposal: str
    reason: str


def note(db: Connection, first: str, second: str = "") -> None:
    pair = sorted([first, second]) if second else [first, ""]
    db.execute("INSERT OR IGNORE INTO conflicts (first, second) VALUES (?, ?)", pair)


def noted(db: Connection) -> list[Pair]:
    return select(db, Pair, "SELECT * FROM conflicts ORDER BY rowid")


def propose(db: Connection, pair: Pair, proposal: str, reason: str) -> None:
    query = "UPDATE conflicts SET proposal = ?, reason = ? WHERE first = ? AND second = ?"
    db.execute(query, (proposal, reason, pair.first, pair.second))


def drop(db: Connection, pair: Pair) -> None:
    db.execute("DELETE FROM conflicts WHERE first = ? AND second = ?", (pair.first, pair.second))


def on_topic(db: Connection, memory: Memory) -> list[str]:
    query = (
        "SELECT id FROM memories INDEXED BY memories_on_topic"
        " WHERE project = ? AND topic = ? AND topic != '' AND state = 'active' LIMIT 20"
    )
    return column(db, query, (memory.project, memory.topic))


def from_elsewhere(db: Connection, device: str, most: int) -> list[str]:
    query = "SELECT id FROM memories WHERE state = 'active' AND device != ? ORDER BY time DESC LIMIT ?"
    return column(db, query, (device, most))
