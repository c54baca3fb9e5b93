"""Opening the database outside a hook: checked, migrated and owner-only."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import msgspec

from engram_core import locks, paths
from engram_core.errors import EngramError
from engram_core.store.inbox import SCHEMA_VERSION

Connection = sqlite3.Connection
DatabaseError = sqlite3.Error
T = TypeVar("T")

_NETWORK_FILESYSTEMS = ("nfs", "cifs", "smb", "afs", "ceph", "lustre", "fuse.sshfs", "fuse.glusterfs")
_JSON_COLUMNS = {
    **dict.fromkeys(("switches", "todos", "fields"), "{}"),
    **dict.fromkeys(("evidence", "tags", "files", "secret_lines"), "[]"),
}


def connect() -> Connection:
    path = paths.data(paths.DATABASE)
    try:
        paths.make_folder(paths.data_dir())
        if (mode := os.stat(paths.data_dir()).st_mode) & 0o077:
            os.chmod(paths.data_dir(), mode & 0o700)
        if not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        db = sqlite3.connect(path, timeout=30, isolation_level=None)
        if _version(db) != SCHEMA_VERSION:
            _upgrade(db)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")  # so that a long history's indexes stay in memory
        db.execute("PRAGMA secure_delete = ON")  # forgotten text must not linger in free pages
    except (OSError, sqlite3.Error) as error:
        raise EngramError(explain(error)) from error
    return db


def explain(error: Exception) -> str:
    """The cause and the remedy for a failure of the database or its folder."""
    path = paths.data(paths.DATABASE)
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return _damaged(str(error))
    if code.startswith("SQLITE_BUSY"):
        return f"{path} is locked by another program; close that program and try again"
    return f"cannot use {paths.data_dir()} ({error}); check that it is a writable folder with free space"


def _damaged(detail: str) -> str:
    remedy = f"move it away, then run `{paths.command()} ingest --all`"
    return f"{paths.data(paths.DATABASE)} is damaged ({detail}); {remedy}"


def _version(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(db: Connection) -> None:
    from engram_core.store.migrations import migrate  # sqlite-utils is slow to import

    lock = locks.acquire(locks.lock_path("migration"))
    try:
        version = _version(db)
        if version > SCHEMA_VERSION:
            raise EngramError(
                f"{paths.data(paths.DATABASE)} was written by a newer Engram (format {version});"
                " update this one"
            )
        if 0 < version < SCHEMA_VERSION:
            _back_up(db, f"format-{version}.db")
        db.execute("PRAGMA journal_mode = WAL")
        migrate(db)
    finally:
        os.close(lock)


def _back_up(db: Connection, name: str) -> None:
    path = paths.data(paths.BACKUPS, name)
    paths.write_whole(path, "")
    with closing(sqlite3.connect(path)) as copy:
        db.backup(copy)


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
        verdict = str(db.execute("PRAGMA quick_check(1)").fetchone()[0])
    except sqlite3.Error as error:
        raise EngramError(explain(error)) from error
    if verdict != "ok":
        raise EngramError(_damaged(verdict))


def delete_backups() -> None:
    for name in paths.names_in(paths.data(paths.BACKUPS)):
        if name.startswith("format-"):
            paths.remove(paths.data(paths.BACKUPS, name))


def network_filesystem() -> str:
    """Its type, where the data folder is on one: SQLite's WAL is safe on one machine only. Linux alone."""
    folder = os.path.realpath(paths.data_dir()) + "/"
    mounts = [line.split() for line in paths.read_text("/proc/mounts").splitlines()]
    holding = [m for m in mounts if folder.startswith(m[1].replace("\\040", " ").rstrip("/") + "/")]
    kind = max(reversed(holding), key=lambda mount: len(mount[1]))[2] if holding else ""
    return kind if kind.startswith(_NETWORK_FILESYSTEMS) else ""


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
