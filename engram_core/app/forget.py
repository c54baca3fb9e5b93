"""Forgets a memory or a handoff, and clears its words out of every place that held them."""

from collections.abc import Iterable
from dataclasses import dataclass

from engram_core.app import lookup
from engram_core.app.core import Core
from engram_core.app.sync.schedule import wake_sync_worker
from engram_core.app.upkeep import back_up, remove_leftovers
from engram_core.app.wiki import every_root, withdraw_from_wikis
from engram_core.brief import draft
from engram_core.brief.publish import publish_everywhere
from engram_core.errors import EngramError, TeamsCopy
from engram_core.memories import erase
from engram_core.model import policy
from engram_core.model.memory import Handoff, Memory
from engram_core.model.policy import Actor
from engram_core.store import (
    backups,
    changelog,
    database,
    index,
    indexing,
    memories,
    pages,
    queue,
    sessions,
    sightings,
)
from engram_core.sync import team
from engram_core.sync.store import channels
from engram_core.text.strings import text_hash

_WAIT_FOR_READERS_MS = 5000


@dataclass(frozen=True)
class Forgotten:
    id: str
    text: str  # what it said
    warnings: list[str]  # where the same words stay, and what else was deleted


def forget(core: Core, actor: Actor, typed_id: str) -> Forgotten:
    """Erases a memory or a handoff for good."""
    db = core.db
    damaged_copies = backups.damaged_copies(core.folder)  # erasing deletes them
    warnings = []
    with changelog.action(db, "forget", actor.name):
        found = lookup.memory_or_handoff(core, actor, typed_id)
        if isinstance(found, Handoff):
            scrubbed_sessions = erase.erase_handoff(db, found)
        else:
            _require_forgettable(core, actor, found)
            duplicates = _with_same_text(core, found)
            warnings += _warnings_about_copies(core, found, duplicates)
            scrubbed_sessions = _erase_with_history(core, found, duplicates)
        redraft(core, scrubbed_sessions)
        publish_everywhere(db)
    wake_sync_worker(core)
    warnings += [f"Also deleted {file}, which may have held it." for file in damaged_copies]
    warnings += leave_no_trace(core)
    return Forgotten(found.id, found.text, warnings)


def _require_forgettable(core: Core, actor: Actor, memory: Memory) -> None:
    policy.check_forget(actor, memory)
    source = team.own_source(core.db, memory)
    if source:
        raise TeamsCopy(memory.id, source.id)


def _with_same_text(core: Core, memory: Memory) -> list[Memory]:
    """Returns the other memories that say the same, in any state and any project."""
    indexing.catch_up(core.db)
    documents = index.copies_of(core.db, text_hash(memory.text))
    return memories.get_all(
        core.db, [document["id"] for document in documents if document["id"] != memory.id]
    )


def _warnings_about_copies(core: Core, memory: Memory, duplicates: list[Memory]) -> list[str]:
    warnings = []
    joined = channels.every(core.db)
    if any(copy.team not in joined for copy in memories.copies_of(core.db, memory.id)):
        warnings.append("A team that you have left keeps its copy until you join it again.")
    for duplicate in duplicates:
        is_erased_with_it = duplicate.shares == memory.id
        if duplicate.state == "active" and not is_erased_with_it:
            warnings.append(
                f"{duplicate.id} says the same, and stays; `{core.command} forget {duplicate.id}` erases it."
            )
    return warnings


def _erase_with_history(core: Core, memory: Memory, duplicates: list[Memory]) -> set[int]:
    """Also erases its replaced or retracted duplicates. Returns the sessions that had text cut out."""
    scrubbed_sessions = erase.erase_memory(core.db, memory)
    for duplicate in duplicates:
        current = memories.require(core.db, duplicate.id)
        if current.state not in ("active", "forgotten"):
            scrubbed_sessions |= erase.erase_memory(core.db, current)
    return scrubbed_sessions


def redraft(core: Core, scrubbed_sessions: Iterable[int]) -> None:
    """Makes the drafts and patterns of these sessions anew, as they may quote what was erased."""
    projects = set()
    for session in scrubbed_sessions:
        draft.refresh(core.db, session)
        projects.add(sessions.get(core.db, session).project)
    for project in projects:
        sightings.reset(core.db, project)


def leave_no_trace(core: Core) -> list[str]:
    """Clears erased text out of the wiki, the index and the WAL, and backs up. Returns what failed."""
    warnings = withdraw(core)
    indexing.purge(core.db)
    remove_leftovers(core)
    if database.empty_wal(core.db, _WAIT_FOR_READERS_MS):
        queue.take(core.db, queue.PURGE)
        warnings += back_up(core)
    else:
        warnings.append(
            "Another program is reading the database; the last trace goes when the worker next runs."
        )
    return warnings


def withdraw(core: Core) -> list[str]:
    """Takes what was forgotten or excluded out of the wiki at once. Returns where that failed."""
    warnings = []
    try:
        withdraw_from_wikis(core)
    except EngramError as error:
        warnings.append(error.message(core.command))
    for root in every_root(core):
        warnings += pages.problems(core.db, root)
    return warnings
