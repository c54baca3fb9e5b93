"""SHIM: use app/ instead."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from engram_core import settings
from engram_core.app.core import Core
from engram_core.app.old_core import core_of
from engram_core.app.sync.schedule import wake_sync_worker
from engram_core.app.upkeep import back_up, remove_leftovers
from engram_core.app.wiki import update_quietly, withdraw_from_wikis
from engram_core.brief import draft
from engram_core.brief.publish import publish, publish_everywhere
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import erase, lookup
from engram_core.model.memory import USER, Handoff, Memory
from engram_core.model.plain import Place
from engram_core.redaction.redactor import Redactor
from engram_core.store import (
    backups,
    changelog,
    database,
    identity,
    index,
    indexing,
    memories,
    pages,
    queue,
    sessions,
    sightings,
)
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync import team
from engram_core.sync.store import channels
from engram_core.text.strings import text_hash


@contextmanager
def publishing(db: Connection) -> Iterator[None]:
    update_quietly(core_of(db))  # an edit that waits in the wiki is the earlier one
    with transaction(db):
        yield
        publish_everywhere(db)
    update_quietly(core_of(db))
    wake_sync_worker(Core.open(db.folder))


@contextmanager
def changing(db: Connection, action: str, author: str) -> Iterator[Redactor]:
    redact = Redactor(settings.load().redact_patterns)
    with publishing(db), changelog.action(db, action, author):
        yield redact


def project_to_write(db: Connection, place: Place) -> str:
    if folder := identity.excluded_by(db, place):
        raise EngramError(
            f"{folder} is excluded, so Engram keeps nothing for it; `{users_folder().command()} include` undoes that"
        )
    project = identity.register(db, place)
    publish(db, [project])  # from now on it has a cache, which every change keeps current
    return project


def forget(db: Connection, typed_id: str, author: str) -> tuple[Memory | Handoff, list[str]]:
    """Returns what was erased, and warnings of any place that it is yet to leave."""
    deleted = [
        f"Also deleted {file}, which may have held it." for file in backups.damaged_copies(users_folder())
    ]
    with changelog.action(db, "forget", author):
        found = lookup.memory_or_handoff(db, typed_id)
        if isinstance(found, Handoff):
            touched, notes = erase.erase_handoff(db, found), list[str]()
        elif (found.pinned or found.team) and author != USER:
            raise EngramError(
                f"only the user can forget a pinned or a team's memory: `{users_folder().command()} forget {found.id}`"
            )
        elif source := team.own_source(db, found):
            raise EngramError(
                f"{found.id} is the team's copy of your {source.id}; `{users_folder().command()} share {source.id}`"
                " restores your wording, and with --undo withdraws it"
            )
        else:
            touched, notes = _erase_with_copies(db, found)
        redraft(db, touched)
        publish_everywhere(db)
    wake_sync_worker(Core.open(db.folder))
    return found, notes + deleted + leave_no_trace(db)


def _erase_with_copies(db: Connection, memory: Memory) -> tuple[set[int], list[str]]:
    """A replaced or retracted copy goes too. One that is active in another scope is only named."""
    indexing.catch_up(db)
    copies = [each for each in index.copies_of(db, text_hash(memory.text)) if each["id"] != memory.id]
    left = {copy.team for copy in memories.copies_of(db, memory.id)} - channels.every(db).keys()
    notes = ["A team that you have left keeps its copy until you join it again."] * bool(left)
    touched = erase.erase_memory(db, memory)
    for copy in filter(None, (memories.get(db, each["id"]) for each in copies)):
        if copy.state == "active":
            notes.append(
                f"{copy.id} says the same, and stays; `{users_folder().command()} forget {copy.id}` erases it."
            )
        else:
            touched |= erase.erase_memory(db, copy)
    return touched, notes


def redraft(db: Connection, scrubbed_sessions: Iterable[int]) -> None:
    projects = set()
    for session in scrubbed_sessions:
        draft.refresh(db, session)
        projects.add(sessions.get(db, session).project)
    for project in projects:
        sightings.reset(db, project)  # patterns may quote what was erased


def leave_no_trace(db: Connection) -> list[str]:
    """Clears erased text out of the wiki, the index and the WAL, and backs up. Returns what failed."""
    warnings = withdraw(db)
    indexing.purge(db)
    remove_leftovers(core_of(db))
    if database.empty_wal(db, wait_ms=5000):
        queue.take(db, queue.PURGE)
        return warnings + back_up(core_of(db))
    return [
        *warnings,
        "Another program is reading the database; the last trace goes when the worker next runs.",
    ]


def withdraw(db: Connection) -> list[str]:
    """Has the wiki follow at once. Returns where it could not."""
    warnings = []
    try:
        withdraw_from_wikis(core_of(db))
    except EngramError as error:
        warnings.append(str(error))
    return warnings + [problem for root in pages.roots(db) for problem in pages.problems(db, root)]
