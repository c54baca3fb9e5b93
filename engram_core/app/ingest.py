"""Reads the transcripts that `engram ingest` was given."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from engram_core.app.capture import CatchUp, redactor_for, settings_for
from engram_core.app.core import Core
from engram_core.brief import draft
from engram_core.brief.publish import publish_briefs
from engram_core.capture import conversation, history, ingest
from engram_core.capture.history import Source
from engram_core.capture.read_ahead import (
    LARGEST_FILE,
    Reading,
    Wishes,
    parcels,
    read_ahead,
    size_of,
)
from engram_core.model.session import Session
from engram_core.model.transcript import Batch
from engram_core.store import facts, inbox
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


@dataclass
class Report(ingest.Ingested):
    sessions: list[Session] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # why, by path


def bring_in(core: Core, files: list[Source], show: Callable[[int, int], object]) -> Report:
    """The store is opened, and perhaps made, while the first files are being read."""
    chosen, report, in_order = core.settings, Report(), parcels(files)
    new, folders = _new_and_small(core, in_order)
    with read_ahead(new, Wishes(chosen.redact_patterns, chosen.keep_conversation, folders)) as results:
        CatchUp(core).run()  # first, as the spool may say that one of these ran with Engram off
        for parcel, wanted, result in zip(in_order, new, results, strict=True):
            readings = dict(zip(wanted, result, strict=True))
            with ExitStack() as lock:
                for source in parcel:
                    outcome = _bring_in_one(core, lock, source, readings.get(source), report)
                    if isinstance(outcome, str):
                        report.skipped[str(source.path)] = outcome
                    else:
                        report.sessions.append(outcome)
            show(len(report.sessions) + len(report.skipped), len(files))
    publish_briefs(core.db, {session.project for session in report.sessions})  # the next search indexes them
    return report


def _new_and_small(core: Core, in_order: list[list[Source]]) -> tuple[list[list[Source]], list[str]]:
    """With the known projects' folders."""
    db = inbox.open_if_current(core.folder)

    def is_wanted(source: Source) -> bool:
        return size_of(source) <= LARGEST_FILE and not (db and history.known_session(db, source))

    wanted = [list(filter(is_wanted, parcel)) for parcel in in_order]
    folders = history.known_folders(db) if db else []
    if db:
        db.close()  # a connection must not be carried across a fork
    return wanted, folders


def _bring_in_one(
    core: Core, lock: ExitStack, source: Source, reading: Reading | None, report: Report
) -> Session | str:
    """The write lock is kept from one that was read ahead to the next, but not while a file is read."""
    if reading and not reading.origin:
        return history.NO_CONVERSATION
    lock.enter_context(transaction(core.db)) if reading else lock.close()
    try:
        session = history.session_for(core.db, source, reading.origin if reading else None)
        if isinstance(session, str):
            return session
        if not (read := reading and _store_if_new(core.db, session, reading)):
            lock.close()
            read = _catch_up(core, session, source.path)
    except OSError as error:  # one unreadable file must not stop an import
        return f"cannot be read ({error.strerror})"
    report.records += read.records
    report.skipped_lines += read.skipped_lines
    return session if read.records or facts.load(core.db, session.n).seq else "only a copy of another session"


def _store_if_new(db: Connection, session: Session, reading: Reading) -> ingest.Ingested | None:
    """Not where a hook has announced the session meanwhile, or where it repeats another, as a fork does."""
    tallied = reading.tallied
    if (
        session.route
        or not facts.is_unread(db, session.n)
        or not facts.claim_all(db, session.n, tallied.claims)
    ):
        return None
    ingest.save(db, session.n, tallied)
    for name, cursor, skipped_lines, size in reading.batches:
        facts.save_cursor(db, session.n, name, Batch([], cursor, skipped_lines, size))
    draft.begin(db, session, tallied.facts, tallied.steps)
    return ingest.Ingested(tallied.records, sum(skipped for _, _, skipped, _ in reading.batches))


def _catch_up(core: Core, session: Session, path: Path) -> ingest.Ingested:
    keep_turns, was_read = settings_for(core, session).keep_conversation, facts.load(core.db, session.n).seq
    read = ingest.ingest(core.db, session, redactor_for(core, session), path, keep_turns)
    if keep_turns and was_read:
        conversation.keep_earlier(core.db, session, redactor_for(core, session), path)
    draft.refresh(core.db, session.n)
    return read
