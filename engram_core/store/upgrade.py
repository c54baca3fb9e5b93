"""Brings a database to the current format: a new one, an older one, or one restored because it was lost."""

import os

from engram_core import paths
from engram_core.errors import Unavailable
from engram_core.store import backups, event_files, spool
from engram_core.store.connection import SCHEMA_VERSION, Connection
from engram_core.store.migrations import migrate
from engram_core.system import locks
from engram_core.system.notices import Notices

_FIRST_WITH_WORKTREE_PATHS = 8  # a format


def upgrade(db: Connection) -> None:
    """Raises Unavailable for a newer format. Only one process at a time upgrades a database."""
    lock = locks.acquire(db.folder.lock_path("migration"))
    try:
        _refuse_newer(db)
        is_new = db.format_version() == 0
        if is_new:
            event_files.spool_markers(db.folder)
            _restore_if_lost(db)
        if 0 < db.format_version() < SCHEMA_VERSION:
            backups.before_migration(db, db.format_version())
        db.execute("PRAGMA journal_mode = WAL")
        has_nested_paths = 0 < db.format_version() < _FIRST_WITH_WORKTREE_PATHS
        migrate(db)
        if has_nested_paths:
            from engram_core.store import nested_paths

            nested_paths.repair(db)
        if is_new:
            spool.apply_exclusions(db)
    finally:
        os.close(lock)


def upgrade_copy(copy: Connection) -> None:
    """Upgrades a copy in memory, which needs no lock and no backup."""
    _refuse_newer(copy)
    migrate(copy)


def _refuse_newer(db: Connection) -> None:
    if db.format_version() > SCHEMA_VERSION:
        path = db.folder.file(paths.DATABASE)
        cause = f"{path} was written by a newer Engram (format {db.format_version()})"
        raise Unavailable(cause, "update this one")


def _restore_if_lost(empty: Connection) -> None:
    """Restores a backup if there is one: the database must then have been deleted or set aside."""
    backup = backups.restore_into(empty)
    if backup is None:
        return
    command = empty.folder.command()
    notices = Notices(empty.folder)
    notices.clear("restored")
    notices.post(
        "restored",
        f"the database was lost, and is restored from {backup}; `{command} ingest --all` reads the sessions"
        f" since then. To erase everything instead, use `{command} uninstall --purge`",
    )
