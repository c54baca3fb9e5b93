"""What the user did on this device that the change log does not hold, but that `undo` must know of.

A rename can be taken back. The others are final, and `undo` must stop at them rather than reach past them.
"""

from dataclasses import dataclass
from typing import Literal

from engram_core.store import changelog
from engram_core.store.connection import Connection
from engram_core.store.database import select_one

FinalAction = Literal["import", "share", "merge"]

_INSERT = "INSERT INTO undo_marks (device, after_seq, action, project, old_name, new_name)"


@dataclass(frozen=True)
class UndoMark:
    n: int
    after_seq: int  # this device's last logged change at the time
    action: FinalAction | Literal["rename"]
    project: str
    old_name: str
    new_name: str


def add_final(db: Connection, action: FinalAction) -> None:
    db.execute("DELETE FROM undo_marks")  # `undo` can no longer reach them
    _add(db, action)


def add_rename(db: Connection, project: str, old_name: str, new_name: str) -> None:
    _add(db, "rename", project, old_name, new_name)


def _add(db: Connection, action: str, project: str = "", old_name: str = "", new_name: str = "") -> None:
    device = changelog.device(db)
    after_seq = changelog.position_of(db, device).seq
    row = (device, after_seq, action, project, old_name, new_name)
    db.execute(f"{_INSERT} VALUES (?, ?, ?, ?, ?, ?)", row)


def newest(db: Connection) -> UndoMark | None:
    query = "SELECT * FROM undo_marks WHERE device = ? ORDER BY n DESC LIMIT 1"
    return select_one(db, UndoMark, query, changelog.device(db))


def remove(db: Connection, mark: UndoMark) -> None:
    db.execute("DELETE FROM undo_marks WHERE n = ?", (mark.n,))
