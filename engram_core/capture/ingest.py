"""Reads what is new in a session's transcripts into its facts and steps."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Source
from engram_core.capture.synced_session import take_over
from engram_core.capture.tally import Tallied, tally
from engram_core.capture.withdrawals import take_back
from engram_core.model.session import Facts, Session
from engram_core.model.transcript import Batch, Cursor, Record, Speech, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.store import conversation, sessions, step_log
from engram_core.store import facts as stored
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.strings import storable


@dataclass
class Ingested:
    records: int = 0
    skipped_lines: int = 0


def ingest(
    db: Connection,
    session: Session,
    redact: Redactor,
    transcript: Path | None = None,
    keep_turns: bool = False,
) -> Ingested:
    """Safe to repeat and to run twice at once: a record counts for the first reader that claims it."""
    main = Source(session.agent, transcript or Path(session.transcript))
    if not main.exists():
        return Ingested()
    if stored.load(db, session.n).is_summary:
        whole = (batch for _, batch in read_session(main, lambda _: Cursor()))
        if not take_over(db, session, main, whole, redact):
            return Ingested()
        session = sessions.get(db, session.n)
    recall_secrets(db, session, redact, main.path)
    cursors = stored.cursors(db, session.n)  # before the open calls, so that none falls in between
    excerpt = Excerpter(session.root, redact, step_log.open_calls(db, session.n))
    batches = read_session(main, lambda name: cursors.get(name, Cursor()))
    return _store(db, session, ((name, excerpt(batch)) for name, batch in batches), keep_turns)


def read_session(main: Source, cursor_of: Callable[[str], Cursor]) -> Iterator[tuple[str, Batch]]:
    """Each raw batch with the name of its file."""
    for path in [main.path, *main.reader.subagent_files(main.path)]:
        name = storable(str(path))
        for batch in main.reader.read(path, cursor_of(name), subagent=path != main.path):
            yield name, batch


def _store(
    db: Connection, session: Session, batches: Iterable[tuple[str, Batch]], keep_turns: bool
) -> Ingested:
    total = Ingested()
    for name, batch in batches:
        if not batch.records and stored.is_read_up_to(db, name, batch):
            continue
        with transaction(db):
            facts = stored.load(db, session.n)
            if sessions.is_off(db, session.n) or facts.is_summary:  # a sync may have overtaken it
                break
            total.records += _add(db, session, facts, batch.records, keep_turns)
            stored.save_cursor(db, session.n, name, batch)
        total.skipped_lines += batch.skipped_lines
    return total


def _add(db: Connection, session: Session, facts: Facts, records: list[Record], keep_turns: bool) -> int:
    take_back(db, facts, records)
    known = stored.claimed(db, [record.key for record in records if record.key is not None])
    tallied = tally(records, facts, keep_turns, step_log.tail(db, session.n), known, session.read_from)
    stored.claim(db, session.n, tallied.claims)
    save(db, session.n, tallied)
    return tallied.records


def save(db: Connection, session: int, tallied: Tallied) -> None:
    """Once its records are claimed."""
    tallied.facts.session = session
    stored.save(db, tallied.facts)
    step_log.append(db, session, tallied.finished, tallied.open_calls.values())
    for turn in tallied.turns:
        conversation.add(db, replace(turn, session=session))


def recall_secrets(db: Connection, session: Session, redact: Redactor, transcript: Path) -> None:
    """Shows the redactor the session's earlier secrets, so that it masks their echoes. None is stored."""
    offsets, source = stored.load(db, session.n).secret_lines, Source(session.agent, transcript)
    for record in source.reader.read_at(transcript, offsets) if offsets and source.exists() else ():
        for item in record.items:
            match item:
                case Speech(text=text) | ToolCall(target=text) | ToolResult(error=text):
                    redact.ends(text)
