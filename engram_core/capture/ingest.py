"""Reads what is new in a session's transcripts into its facts and steps."""

from dataclasses import dataclass
from pathlib import Path

from engram_core.capture import made_earlier
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Source, read_session
from engram_core.capture.lost_sessions import replace_prompts
from engram_core.capture.screening import Screen
from engram_core.capture.synced_session import continue_from_summary
from engram_core.capture.tally import Tallied, tally
from engram_core.model.session import Facts, Session
from engram_core.model.transcript import Record, Speech, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.store import conversation, sessions, step_log
from engram_core.store import facts as stored_facts
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.strings import storable


@dataclass
class Ingested:
    records: int = 0  # that were new
    skipped_lines: int = 0  # that could not be parsed
    has_withdrawn: bool = False  # turns that were stored, and so perhaps memories of any project
    has_excluded: bool = False


def ingest(
    db: Connection,
    session: Session,
    redact: Redactor,
    transcript: Path | None = None,
    keep_turns: bool = False,
) -> Ingested:
    """Stores what is new in the session's transcript, or in the copy at `transcript`, and its subagents'.

    It is safe to repeat, and to run twice at once: a record counts for the first reader that claims it.
    """
    source = Source(session.agent, transcript or Path(session.transcript))
    if not source.exists():
        return Ingested()
    if stored_facts.load(db, session.n).prompts_only:
        if not replace_prompts(db, session, source):
            return Ingested()
        session = sessions.get(db, session.n)
    was_summary = stored_facts.load(db, session.n).is_summary
    if was_summary:
        if not continue_from_summary(db, session, source, redact):
            return Ingested()
        session = sessions.get(db, session.n)
    recall_secrets(db, session, redact, source.path)
    screen = Screen(db, session, source, redact, spare_digests=was_summary)
    ingested = _store_new_batches(db, session, source, screen, redact, keep_turns)
    made_earlier.complete(db, session, source, redact)
    return ingested


def _store_new_batches(
    db: Connection, session: Session, source: Source, screen: Screen, redact: Redactor, keep_turns: bool
) -> Ingested:
    # The cursors are read before the open calls, so that no call falls between the two.
    cursors = stored_facts.cursors(db, session.n)
    excerpt = Excerpter(session.root, redact, step_log.open_calls(db, session.n))

    total = Ingested()
    for read in read_session(source, cursors):
        path = read.path
        left_out = screen.left_out_of(read.file, read.batch)
        batch = excerpt(read.batch)  # all of it, as a secret of any turn may have an echo in another
        for record in left_out:
            record.items = []
        if not batch.records and stored_facts.is_read_up_to(db, path, batch):
            continue
        with transaction(db):
            facts = stored_facts.load(db, session.n)
            # Since the last batch, the session may have been switched off, or a sync may have overtaken it.
            if sessions.is_off(db, session.n) or facts.is_summary:
                break
            total.records += _store_records(db, session, facts, batch.records, keep_turns)
            stored_facts.save_cursor(db, session.n, path, batch)
        total.skipped_lines += batch.skipped_lines
    total.has_withdrawn = screen.has_withdrawn
    total.has_excluded = screen.has_excluded
    return total


def _store_records(
    db: Connection, session: Session, facts: Facts, records: list[Record], keep_turns: bool
) -> int:
    """Returns how many of the records were new."""
    keys = [record.key for record in records if record.key is not None]
    tallied = tally(
        records,
        facts,
        keep_turns,
        tail=step_log.tail(db, session.n),
        claimed=stored_facts.claimed(db, keys),
        read_from=session.read_from,
    )
    stored_facts.claim(db, session.n, tallied.claims)
    save(db, session.n, tallied)
    return tallied.records


def save(db: Connection, session: int, tallied: Tallied) -> None:
    """Stores the facts, steps and kept turns. The caller must have claimed their records first."""
    tallied.facts.session = session
    stored_facts.save(db, tallied.facts)
    step_log.append(db, session, tallied.finished, tallied.open_calls.values())
    conversation.add_all(db, session, tallied.turns)


def recall_secrets(db: Connection, session: Session, redact: Redactor, transcript: Path) -> None:
    """Shows the redactor the session's earlier secrets, so that it masks their echoes.

    No secret is stored, so the lines that held one are read again from the transcript.
    """
    offsets = stored_facts.load(db, session.n).secret_lines
    source = Source(session.agent, transcript)
    if not offsets or not source.exists():
        return
    cursor = stored_facts.cursor_of(db, storable(str(transcript)))
    for record in source.reader.read_at(transcript, offsets, cursor):
        for item in record.items:
            match item:
                case Speech(text=text, pasted=pasted):
                    redact.ends(pasted)
                    redact.ends(text)
                case ToolCall(target=text) | ToolResult(error=text):
                    redact.ends(text)
