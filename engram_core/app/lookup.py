"""Finds a memory or a handoff by the start of its id."""

from engram_core.app.core import Core
from engram_core.model.memory import Handoff, Memory
from engram_core.model.plain import Place
from engram_core.store import handoffs, identity, memories

_MOST_COMPLETIONS = 50


def completions(core: Core, place: Place, typed: str) -> list[Memory | Handoff]:
    """Returns what the typed start of an id could name. With nothing typed, the place's memories."""
    if not typed:
        return [*memories.visible(core.db, identity.find(core.db, place), limit=_MOST_COMPLETIONS)]
    ids = memories.ids_starting_with(core.db, typed, _MOST_COMPLETIONS)
    found = [memories.get(core.db, entity_id) or handoffs.get(core.db, entity_id) for entity_id in ids]
    return [entry for entry in found if entry]
