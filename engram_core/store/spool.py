"""Moves the events that hooks could not write from the spool into the database."""

import time

import msgspec

from engram_core import paths
from engram_core.store import event_files, inbox
from engram_core.store.connection import Connection
from engram_core.store.database import transaction

_DRAINED_MARK_LIFETIME = 3600  # seconds, after which no process can still be draining the file


def drain(db: Connection) -> None:
    """Applies each spooled event once, and deletes its file."""
    for path in event_files.spooled(db.folder):
        text = paths.read_text(path)
        with transaction(db):
            is_first_time = _mark_drained(db, path)
            if text and is_first_time:
                _apply(db, path, text)
        paths.remove(path)


def apply_exclusions(db: Connection) -> None:
    """Applies the markers of the excluded projects at once, as not every command drains the spool."""
    with transaction(db):
        for path in event_files.exclusion_markers(db.folder):
            _apply(db, path, paths.read_text(path))


def forget_drained(db: Connection) -> None:
    """Deletes the marks of drained files that no process can still need."""
    query = "DELETE FROM meta WHERE key GLOB 'drained:*' AND CAST(value AS REAL) < ?"
    db.execute(query, (time.time() - _DRAINED_MARK_LIFETIME,))


def _mark_drained(db: Connection, path: str) -> bool:
    """Returns False if the file was drained before: by another process, or just before a crash."""
    cursor = db.execute("INSERT OR IGNORE INTO meta VALUES (?, ?)", (f"drained:{path}", time.time()))
    return cursor.rowcount == 1


def _apply(db: Connection, path: str, text: str) -> None:
    from engram_core.model.plain import Event  # few turns leave a spool

    try:
        inbox.apply(db, msgspec.json.decode(text, type=Event))
    except (msgspec.DecodeError, UnicodeError, KeyError):
        from engram_core.system.logs import logger_for  # logging is slow to import

        logger_for(db.folder).warning("dropped the unreadable spool file %s", path)
