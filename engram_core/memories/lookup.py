"""SHIM: use app/ instead."""

from engram_core.errors import Invalid, NotAMemory, UnknownId
from engram_core.model.memory import Handoff, Memory
from engram_core.model.plain import Document
from engram_core.store import handoffs, index, indexing, memories
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, storable

_SHORTEST_ID = 4  # forgetting cannot be undone, so a stray character must not match
_LONGEST_ID = 200


def memory_or_handoff(db: Connection, typed_id: str) -> Memory | Handoff:
    """Returns one of the two things that can be changed, even in an excluded project."""
    prefix = _prefix_of(typed_id)
    ids = memories.ids_starting_with(db, prefix.lower(), most=2)
    if not ids and len(prefix) >= _SHORTEST_ID:
        others = index.starting_with(db, prefix)
        if others:
            raise NotAMemory(prefix, others[0]["source"])
    entity_id = _only_match(ids, prefix.lower(), "memory")
    found = memories.get(db, entity_id) or handoffs.get(db, entity_id)
    assert found
    return found


def memory(db: Connection, typed_id: str) -> Memory:
    found = memory_or_handoff(db, typed_id)
    if isinstance(found, Handoff):
        raise NotAMemory(found.id, "handoff")
    return found


def document(db: Connection, typed_id: str) -> Document:
    """Returns anything that search can find, which leaves out excluded projects."""
    indexing.catch_up(db)
    prefix = _prefix_of(typed_id)
    matches = index.starting_with(db, prefix) or index.starting_with(db, prefix.lower())
    ids = [match["id"] for match in matches]
    document_id = _only_match(ids, prefix, "memory, handoff, session or pattern")
    return matches[ids.index(document_id)]


def _prefix_of(typed_id: str) -> str:
    """The wiki shows a memory's id as `^m-ID`, so that form is taken too."""
    return storable(typed_id).strip().removeprefix("^").removeprefix("m-")[:_LONGEST_ID]


def _only_match(ids: list[str], prefix: str, what: str) -> str:
    if prefix in ids:
        return prefix
    if not ids or len(prefix) < _SHORTEST_ID:
        raise UnknownId(what, clip(prefix, 40))
    if len(ids) > 1:
        raise Invalid(f"more than one id starts with {prefix}", "give more of the id")
    return ids[0]
