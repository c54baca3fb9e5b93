"""Moves the events that hooks could not write into the database."""

import time

import msgspec

from engram_core import paths
from engram_core.model.plain import Event
from engram_core.store import inbox
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.system.logs import logger_for


def drain(db: Connection) -> None:
    for path in inbox.spooled(db.folder):
        text = paths.read_text(path)
        with transaction(db):
            try:
                # The note makes an event count once, should two processes or a crash repeat it.
                note = db.execute(
                    "INSERT OR IGNORE INTO meta VALUES (?, ?)", (f"drained:{path}", time.time())
                )
                if text and note.rowcount:
                    inbox.apply(db, msgspec.json.decode(text, type=Event))
            except (msgspec.DecodeError, UnicodeError, KeyError):
                logger_for(db.folder).warning("dropped the unreadable spool file %s", path)
        paths.remove(path)


def forget_drained(db: Connection) -> None:
    """Drops the notes that no process can still need."""
    query = "DELETE FROM meta WHERE key GLOB 'drained:*' AND CAST(value AS REAL) < ?"
    db.execute(query, (time.time() - 3600,))
