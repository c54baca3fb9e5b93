"""Reads what is new in a session's transcripts into its facts and steps."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from engram_core.capture import made_earlier
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.filing import Filer, Run
from engram_core.capture.history import FileBatch, Source, read_session
from engram_core.capture.screening import Screen
from engram_core.capture.tally import Tallied, tally
from engram_core.model.session import Facts, Session
from engram_core.model.transcript import Batch, Record, Speech, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.store import conversation, parts, sessions, step_log
from engram_core.store import facts as stored_facts
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.strings import storable


class Ingested(Struct):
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
    before_part: Callable[[Session], None] = lambda part: None,
) -> Ingested:
    """Stores what is new in the session's transcript, or in the copy at `transcript`, and its subagents'.

    It is safe to repeat, and to run twice at once: a record counts for the first reader that claims it.
    `before_part` is told of each part of the session before anything is redacted for it.
    """
    session = parts.first_of(db, session)
    source = Source(session.agent, transcript or Path(session.transcript))
    if not source.exists():
        return Ingested()
    if stored_facts.load(db, session.n).prompts_only:
        from engram_core.capture.lost_sessions import replace_prompts  # rare, like the next

        if not replace_prompts(db, session, source):
            return Ingested()
        session = sessions.get(db, session.n)
    was_summary = stored_facts.load(db, session.n).is_summary
    if was_summary:
        from engram_core.capture.synced_session import continue_from_summary

        if not continue_from_summary(db, session, source, redact):
            return Ingested()
        session = sessions.get(db, session.n)
    recall_secrets(db, session, redact, source.path)
    for part in parts.every(db, session):
        before_part(part)
    screen = Screen(db, session, source, redact, spare_digests=was_summary)
    filer = Filer(db, session, source, screen)
    reading = _Reading(db, filer, source, screen, redact, keep_turns, before_part)
    while not reading.read_to_the_end():
        pass
    filer.finish()
    for part in parts.every(db, session):
        made_earlier.complete(db, part, source, redact)
    has_withdrawn = screen.has_withdrawn or filer.has_moved_turns
    return replace(reading.total, has_withdrawn=has_withdrawn, has_excluded=screen.has_excluded)


class _Reading:
    """Stores a session's new batches, each record in the part that it belongs to."""

    def __init__(
        self,
        db: Connection,
        filer: Filer,
        source: Source,
        screen: Screen,
        redact: Redactor,
        keep_turns: bool,
        before_part: Callable[[Session], None],
    ) -> None:
        self._db = db
        self._filer = filer
        self._source = source
        self._screen = screen
        self._redact = redact
        self._keep_turns = keep_turns
        self._before_part = before_part
        self._excerpters: dict[tuple[int, str], Excerpter] = {}  # by the part's number and root
        self.total = Ingested()

    def read_to_the_end(self) -> bool:
        """Returns False if it must begin again, as stored turns have turned out to be another part's."""
        db = self._db
        self._excerpters.clear()
        # The cursors are read before the open calls, so that no call falls between the two.
        cursors = stored_facts.cursors(db, self._filer.first.n)
        self._excerpter_of(self._filer.first)
        for read in read_session(self._source, cursors):
            batch = read.batch
            left_out = self._screen.left_out_of(read.file, batch)
            counting = _without(batch.records, left_out)
            if self._filer.review(counting, batch.may_withdraw):
                return False
            runs = self._filer.runs(batch.records, counting)
            for run in runs:  # all of each, as a secret of any turn may have an echo in another
                excerpted = self._excerpter_of(run.part)(Batch(run.records, batch.cursor, skipped_lines=0))
                run.records[:] = excerpted.records
            for record in left_out:
                record.items = []
            if not batch.records and stored_facts.is_read_up_to(db, read.path, batch):
                continue
            if not self._store(runs, read):
                break
        return True

    def _excerpter_of(self, part: Session) -> Excerpter:
        key = (part.n, part.root)
        if key not in self._excerpters:
            self._before_part(part)
            self._excerpters[key] = Excerpter(part.root, self._redact, step_log.open_calls(self._db, part.n))
        return self._excerpters[key]

    def _store(self, runs: list[Run], read: FileBatch) -> bool:
        """Returns False if the session was switched off since the last batch, or a sync has overtaken it."""
        db = self._db
        first = self._filer.first
        with transaction(db):
            if sessions.is_off(db, first.n) or stored_facts.load(db, first.n).is_summary:
                return False
            for part, records in runs:
                facts = stored_facts.load(db, part.n)
                if not facts.is_summary and not sessions.is_off(db, part.n):
                    self.total.records += _store_records(db, part, facts, records, self._keep_turns)
            stored_facts.save_cursor(db, first.n, read.path, read.batch)
        self.total.skipped_lines += read.batch.skipped_lines
        return True


def _without(records: list[Record], left_out: list[Record]) -> list[Record]:
    if not left_out:
        return records
    ids = set(map(id, left_out))
    return [record for record in records if id(record) not in ids]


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
    offsets = sorted(
        {offset for part in parts.every(db, session) for offset in stored_facts.load(db, part.n).secret_lines}
    )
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
