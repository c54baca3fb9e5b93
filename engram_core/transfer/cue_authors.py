"""Decides whose cues count as set by hand when an export brings them, as those always fire."""

from dataclasses import replace

from engram_core.model import team
from engram_core.model.memory import USER, Change
from engram_core.store import changelog, origins
from engram_core.store.connection import Connection


class CueAuthors:
    """For one import. Make it before anything is stored.

    An import into an empty store is a restore, so the export is the user's own. In any other store, only the
    devices of that restore and those of the user's sync are.
    """

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._is_restore = changelog.is_empty(db)
        self._own_devices = origins.own_devices(db) | origins.restored_devices(db)

    def vouched(self, change: Change) -> Change:
        """Returns a change of a memory's filing as it is to be logged here."""
        if self._is_restore:
            origins.add_restored_device(self._db, change.device)
            return change
        sets_cues_by_hand = change.fields.get(
            "cues_by_hand", change.author == USER and "cues" in change.fields
        )
        if not sets_cues_by_hand or team.is_among(change.device, self._own_devices):
            return change
        return replace(change, fields=change.fields | {"cues_by_hand": False})
