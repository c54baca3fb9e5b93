"""From an id, or the start of one, to what it names."""

from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.model.memory import Handoff, Memory
from engram_core.model.plain import Document
from engram_core.store import handoffs, index, indexing, memories
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, storable

_SHORTEST_ID = 4  # forgetting cannot be undone, so a stray character must not match


def _prefix(typed: str) -> str:
    return storable(typed).strip().removeprefix("^").removeprefix("m-")[:200]  # as the wiki shows it


def _only_one(ids: list[str], typed: str, what: str) -> str:
    prefix = _prefix(typed)
    if not ids or (len(prefix) < _SHORTEST_ID and prefix not in ids):
        remedy = f"`{users_folder().command()} list` and `search` show the ids"
        raise EngramError(f"no {what} has the id {clip(prefix, 40)}; {remedy}")
    if len(ids) > 1 and prefix not in ids:
        raise EngramError(f"more than one id starts with {prefix}; give more of the id")
    return prefix if prefix in ids else ids[0]


def written(db: Connection, typed: str) -> Memory | Handoff:
    """A memory or a handoff: the things that can be changed."""
    ids = memories.ids_starting_with(db, _prefix(typed).lower(), 2)
    if not ids and len(typed) >= _SHORTEST_ID and (derived := index.starting_with(db, _prefix(typed))):
        remedy = _HOW_TO_BE_RID_OF[derived[0]["source"]]
        raise EngramError(f"{_prefix(typed)} is {remedy.format(users_folder().command())}")
    found = _only_one(ids, typed.lower(), "memory")
    entry = memories.get(db, found) or handoffs.get(db, found)
    assert entry
    return entry


_HOW_TO_BE_RID_OF = {
    "session": "a session, not a memory; `{} sessions ID` shows its memories",
    "pattern": "a pattern, not a memory; `status: dismissed` on its wiki page silences it",
    "conversation": "a kept turn, not a memory; `{} config set keep_conversation false` erases those",
}


def memory(db: Connection, typed: str) -> Memory:
    found = written(db, typed)
    if isinstance(found, Handoff):
        raise EngramError(
            f"{found.id} is a handoff, not a memory; `{users_folder().command()} handoff TEXT` sets a new one"
        )
    return found


def document(db: Connection, typed: str) -> Document:
    """Anything that search can find."""
    indexing.catch_up(db)
    found = index.starting_with(db, _prefix(typed)) or index.starting_with(db, _prefix(typed).lower())
    chosen = _only_one([each["id"] for each in found], typed, "memory, handoff, session or pattern")
    return next(each for each in found if each["id"] == chosen)
