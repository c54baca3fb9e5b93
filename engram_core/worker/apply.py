"""A change that someone makes by hand, carried through to the briefs, the index and the wiki at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from engram_core import paths, settings
from engram_core.brief import draft
from engram_core.brief.publish import publish, publish_everywhere
from engram_core.curate import lookup
from engram_core.errors import EngramError
from engram_core.logs import start_logging
from engram_core.model import Handoff, Memory
from engram_core.redaction import Redactor
from engram_core.shapes import Place
from engram_core.store import changelog, database, forgetting, identity, indexing, pages, sessions, sightings
from engram_core.store.database import Connection, transaction
from engram_core.worker.learn import learn_quietly, withdraw_from_wikis


@contextmanager
def publishing(db: Connection) -> Iterator[None]:
    start_logging()
    learn_quietly(db)  # an edit that waits in the wiki is the earlier one
    with transaction(db):
        yield
        publish_everywhere(db)
    learn_quietly(db)


@contextmanager
def changing(db: Connection, action: str, author: str) -> Iterator[Redactor]:
    redact = Redactor(settings.load().redact_patterns)
    with publishing(db), changelog.action(db, action, author):
        yield redact


def project_to_write(db: Connection, place: Place) -> str:
    if folder := identity.excluded_by(db, place):
        raise EngramError(
            f"{folder} is excluded, so Engram keeps nothing for it; `{paths.command()} include` undoes that"
        )
    project = identity.register(db, place)
    publish(db, [project])  # from now on it has a cache, which every change keeps current
    return project


def forget(db: Connection, typed_id: str, author: str) -> tuple[Memory | Handoff, list[str]]:
    """Returns what was erased, and warnings of any place that it is yet to leave."""
    with changelog.action(db, "forget", author):
        found = lookup.written(db, typed_id)
        touched = (
            forgetting.erase(db, found) if isinstance(found, Memory) else forgetting.erase_handoff(db, found)
        )
        redraft(db, touched)
        publish_everywhere(db)
    return found, leave_no_trace(db)


def redraft(db: Connection, scrubbed_sessions: Iterable[int]) -> None:
    projects = set()
    for session in scrubbed_sessions:
        draft.refresh(db, session)
        projects.add(sessions.get(db, session).project)
    for project in projects:
        sightings.reset(db, project)  # patterns may quote what was erased


def leave_no_trace(db: Connection) -> list[str]:
    """Clears erased text out of the wiki, the index, the backups and the WAL. Returns where it could not."""
    database.delete_backups()
    warnings = withdraw(db)
    indexing.purge(db)
    if not database.empty_wal(db, wait_ms=5000):
        warnings.append(
            "Another program is reading the database; the last trace goes when the worker next runs."
        )
    return warnings


def withdraw(db: Connection) -> list[str]:
    """Has the wiki follow at once. Returns where it could not."""
    warnings = []
    try:
        withdraw_from_wikis(db)
    except EngramError as error:
        warnings.append(str(error))
    return warnings + [problem for root in pages.roots(db) for problem in pages.problems(db, root)]
