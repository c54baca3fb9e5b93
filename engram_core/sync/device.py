"""Keeps two devices from writing under one id, as they would once a data folder is copied or restored."""

import os
import socket
from collections.abc import Iterable

from engram_core import paths
from engram_core.store import changelog
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync import segments
from engram_core.sync.store import channels
from engram_core.text.strings import fingerprint


def renew_id_if_moved(db: Connection) -> None:
    """Takes a new id if the store is on another machine, at another path or in another file than before."""
    path = os.path.realpath(db.folder.file(paths.DATABASE))
    location = fingerprint(f"{_machine_id()} {path} {os.stat(path).st_ino}")
    last_location = channels.last_location(db)
    if location == last_location:
        return
    with transaction(db):
        channels.save_location(db, location)
        if last_location:
            channels.start_as_new_device(db)


def renew_id_if_in_use(db: Connection, channel: str, names: Iterable[str]) -> None:
    """Takes a new id if one of the files is under this device's id, but was not written by it."""
    this_device = changelog.device(db)
    known = channels.files(db, channel)
    if any(segments.writer_of(name) == this_device and name not in known for name in names):
        channels.start_as_new_device(db)


def _machine_id() -> str:
    """A laptop's host name changes with its network, so it counts only where there is no better id."""
    machine_id = paths.read_text("/etc/machine-id")
    if machine_id:
        return machine_id
    is_a_mac = os.path.isdir("/Library")
    return "" if is_a_mac else socket.gethostname()
