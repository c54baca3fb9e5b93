"""Copies of the database: daily, before a migration, and of a damaged one. Erasing text voids them all."""

import os
import shutil
import sqlite3
import time
from collections import deque
from contextlib import closing, suppress
from pathlib import Path

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.store import opening, queue
from engram_core.store.connection import SCHEMA_VERSION, Connection
from engram_core.text import moments

DAILY, BEFORE_MIGRATION, DAMAGED = "daily-", "format-", "damaged-"
KEPT_DAILY = 3
_OTHERS_KEPT_FOR = 30 * 86400


class Damaged(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


def _named(folder: DataFolder, *prefixes: str) -> list[Path]:
    """Newest first, unfinished ones included."""
    files = (file for prefix in prefixes for file in Path(folder.file(paths.BACKUPS)).glob(f"{prefix}*.db*"))
    return sorted(files, key=lambda file: (file.name.startswith(DAILY), file.name), reverse=True)


def restorable(folder: DataFolder) -> list[Path]:
    return [file for file in _named(folder, DAILY, BEFORE_MIGRATION) if file.suffix == ".db"]


def damaged_copies(folder: DataFolder) -> list[Path]:
    return [file for file in _named(folder, DAMAGED) if file.suffix == ".db"]


def todays(folder: DataFolder) -> Path:
    return Path(folder.file(paths.BACKUPS, f"{DAILY}{moments.day(time.time())}.db"))


def _copy(db: Connection, path: Path) -> None:
    paths.write_whole(str(path), "")
    with closing(sqlite3.connect(path)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")  # it only counts once it is renamed
        db.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")  # one file, with nothing beside it


def before_migration(db: Connection, version: int) -> None:
    path = db.folder.file(paths.BACKUPS, f"{BEFORE_MIGRATION}{version}.db")
    _copy(db, temporary := Path(paths.temporary_for(path)))
    paths.replace(str(temporary), path)


def take(db: Connection) -> None:
    """Today's. Raises Damaged rather than push a good copy out with a bad one."""
    was_purge_due = queue.has(db, queue.PURGE)
    erasures, temporary = _erasures(db), Path(paths.temporary_for(str(todays(db.folder))))
    try:
        _copy(db, temporary)
        if problem := fault_in(temporary):
            raise Damaged(problem)
        db.execute("BEGIN IMMEDIATE")  # `void` runs under the same lock
        with db:
            if _erasures(db) == erasures and not was_purge_due and not queue.has(db, queue.PURGE):
                paths.replace(str(temporary), str(todays(db.folder)))
    finally:
        paths.remove(str(temporary))


def verify(db: sqlite3.Connection) -> None:
    """Raises sqlite3.Error or UnicodeError. SQLite's own check does not look at text."""
    if (verdict := str(db.execute("PRAGMA integrity_check(1)").fetchone()[0])) != "ok":
        raise Damaged(verdict)
    for table in ("memories", "handoffs", "changes", "facts", "sessions", "projects"):
        deque(db.execute(f"SELECT * FROM {table}"), maxlen=0)


def check_integrity(db: Connection) -> None:
    """Raises Unavailable, with the remedy, if the store is damaged."""
    try:
        verify(db)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise opening.explain(db.folder, error) from error


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True))


def fault_in(path: Path) -> str:
    """Why a copy cannot be restored, or nothing."""
    try:
        with _opened(path) as db:
            if not 0 < db.execute("PRAGMA user_version").fetchone()[0] <= SCHEMA_VERSION:
                return "it is not in a format that this version knows"
            verify(db)
    except (sqlite3.Error, UnicodeError) as error:
        return str(error)
    return ""


def prune(folder: DataFolder, now: float) -> None:
    daily = [file for file in _named(folder, DAILY) if file.suffix == ".db"]
    old = [f for f in _named(folder, BEFORE_MIGRATION, DAMAGED) if now - f.stat().st_mtime > _OTHERS_KEPT_FOR]
    for file in (*daily[KEPT_DAILY:], *old):
        file.unlink(missing_ok=True)


def void(db: Connection) -> None:
    """In the transaction that erases text, so that no crash leaves a copy from which it could come back."""
    if restorable(db.folder):
        verify(db)  # or they would be the only good copies
    db.execute("INSERT OR REPLACE INTO meta VALUES ('erased', ?)", (os.urandom(8).hex(),))
    queue.add(db, queue.PURGE, time.time())
    for file in _named(db.folder, DAILY, BEFORE_MIGRATION, DAMAGED):
        if file.suffix != ".tmp":  # its maker sees the change, or else it is swept as a leftover
            file.unlink(missing_ok=True)


def _erasures(db: Connection) -> list[object]:
    return db.execute("SELECT * FROM meta WHERE key = 'erased'").fetchall()


def set_aside(folder: DataFolder) -> Path:
    """Keeps a copy of the database, and leaves an empty file in its place."""
    database = folder.file(paths.DATABASE)
    kept = Path(folder.file(paths.BACKUPS, f"{DAMAGED}{time.strftime('%Y-%m-%d-%H%M%S')}.db"))
    paths.make_folder(str(kept.parent))
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copy(database + suffix, f"{kept}{suffix}")
    for suffix in ("-wal", "-shm", "-journal"):
        paths.remove(database + suffix)
    paths.write_whole(database, "")
    return kept


def newest_good(folder: DataFolder) -> Path | None:
    return next((file for file in restorable(folder) if not fault_in(file)), None)


def restore_into(empty: Connection) -> Path | None:
    if good := newest_good(empty.folder):
        with _opened(good) as copy:
            copy.backup(empty)
        empty.execute("UPDATE meta SET value = 'restored' WHERE key = 'home'")  # it syncs as a new device
        empty.execute("DELETE FROM pages")  # those on disk are newer than what it knows of them
    return good
