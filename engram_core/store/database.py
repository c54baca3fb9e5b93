"""Opening the database outside a hook: checked, migrated and owner-only."""

import errno
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.errors import Unavailable
from engram_core.store import backups, inbox
from engram_core.store.connection import Connection
from engram_core.store.inbox import SCHEMA_VERSION
from engram_core.system import locks
from engram_core.system.notices import Notices

T = TypeVar("T")

_RESTORED = (
    "the database was lost, and is restored from {0}; `{1} ingest --all` reads the sessions since then."
    " To erase everything instead, use `{1} uninstall --purge`"
)
_JSON_COLUMNS = {
    **dict.fromkeys(("switches", "todos", "fields"), "{}"),
    **dict.fromkeys(("evidence", "tags", "files", "secret_lines", "kept_beside"), "[]"),
}


def connect(folder: DataFolder) -> Connection:
    path, db = folder.file(paths.DATABASE), None
    try:
        paths.make_folder(folder.path)
        if (mode := os.stat(folder.path).st_mode) & 0o077:
            os.chmod(folder.path, mode & 0o700)
        if not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        db = Connection(folder, timeout=30)
        db.execute("PRAGMA secure_delete = ON")  # no text may linger in free pages, not even a migration's
        if _version(db) != SCHEMA_VERSION:
            _upgrade(db)
        db.execute("SELECT 1 FROM meta LIMIT 0")  # reads the schema, which may be damaged
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")  # so that a long history's indexes stay in memory
    except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
        if db:
            db.close()  # so that Windows lets a damaged file be replaced
        raise Unavailable(explain(folder, error)) from error
    return db


def explain(folder: DataFolder, error: Exception) -> str:
    """The cause and the remedy for a failure of the database or its folder."""
    path = folder.file(paths.DATABASE)
    code = getattr(error, "sqlite_errorname", "")
    if is_damage(error):
        cause = str(error).partition(" with text")[0]  # what follows is stored text
        return f"{path} is damaged ({cause}); `{folder.command()} doctor --fix` restores the last backup"
    if "no such module" in str(error) or "json_" in str(error):
        return f"this Python's SQLite lacks FTS5 or JSON ({error}); use another Python"
    if code == "SQLITE_FULL" or is_lack_of_room(error):
        return f"the disk that holds {folder.path} is full; free some space"
    if code.startswith("SQLITE_BUSY"):
        return f"{path} is locked by another program; close that program and try again"
    return f"cannot use {folder.path} ({error}); check that it is a writable folder with free space"


def is_lack_of_room(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_damage(error: BaseException | None) -> bool:
    is_named = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT"))
    is_worded = str(error).startswith(("unsupported file format", "Could not decode to UTF-8"))
    return is_named or is_worded or isinstance(error, UnicodeDecodeError)


def _version(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(db: Connection) -> None:
    from engram_core.store.migrations import migrate  # sqlite-utils is slow to import

    folder = db.folder
    lock = locks.acquire(folder.lock_path("migration"))
    try:
        version = _version(db)
        if version > SCHEMA_VERSION:
            raise Unavailable(
                f"{folder.file(paths.DATABASE)} was written by a newer Engram (format {version});"
                " update this one"
            )
        if not version:
            inbox.spool_what_is_off(folder)
            if restored := backups.restore_into(db):
                Notices(folder).clear("restored")
                Notices(folder).post("restored", _RESTORED.format(restored, folder.command()))
                version = _version(db)
        if 0 < version < SCHEMA_VERSION:
            backups.before_migration(db, version)
        db.execute("PRAGMA journal_mode = WAL")
        migrate(db)
    finally:
        os.close(lock)


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    """Takes the write lock first, so that what is read inside is still true at the commit."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def empty_wal(db: Connection, wait_ms: int) -> bool:
    """Hooks never checkpoint, and each one that opens the database alone reads the whole WAL."""
    db.execute(f"PRAGMA busy_timeout = {wait_ms}")
    busy = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    db.execute("PRAGMA busy_timeout = 30000")
    return not busy


def check_integrity(db: Connection) -> None:
    try:
        backups.verify(db)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise Unavailable(explain(db.folder, error)) from error


def select(db: Connection, kind: type[T], sql: str, *values: object) -> list[T]:
    """Rows as instances of `kind`, which takes the columns that it has fields for."""
    cursor = db.execute(sql, values)
    names = [column[0] for column in cursor.description]
    rows = [dict(zip(names, row, strict=True)) for row in cursor]
    for name in _JSON_COLUMNS.keys() & names:
        for row in rows:
            row[name] = msgspec.json.decode(row[name] or _JSON_COLUMNS[name])
    return [msgspec.convert(row, kind, strict=False) for row in rows]


def select_one(db: Connection, kind: type[T], sql: str, *values: object) -> T | None:
    return next(iter(select(db, kind, sql, *values)), None)


def column(db: Connection, sql: str, values: Sequence[object] = ()) -> list[Any]:
    return [row[0] for row in db.execute(sql, values)]


def upsert(db: Connection, table: str, key: str, row: Mapping[str, object]) -> None:
    """Sets the given columns of one row. Table and column names come from the code alone."""
    values = [msgspec.json.encode(v).decode() if name in _JSON_COLUMNS else v for name, v in row.items()]
    names = [f'"{name}"' for name in row]
    updates = ", ".join(f"{name} = excluded.{name}" for name in names)
    db.execute(
        f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(row))})"
        f" ON CONFLICT ({key}) DO UPDATE SET {updates}",
        values,
    )
