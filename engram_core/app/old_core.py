"""SHIM: for callers that still hold a connection and no Core."""

from engram_core.app.core import Core
from engram_core.store.connection import Connection


def core_of(db: Connection) -> Core:
    core = Core.open(db.folder)
    core._db = db
    return core
