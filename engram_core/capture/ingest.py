"""Reads what is new in a session's transcripts into its facts and steps."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from engram_core.agents.claude_code import transcripts
from engram_core.capture import conversation, excerpts
from engram_core.model import (
    HUMAN_VOICES,
    Facts,
    Item,
    Mark,
    Record,
    Session,
    Speech,
    Step,
    Title,
    TodoChange,
    ToolCall,
    ToolResult,
    record_key,
)
from engram_core.reactions import reaction_in
from engram_core.redaction import Redactor
from engram_core.smalltalk import is_question, is_small_talk
from engram_core.store import facts as stored
from engram_core.store import sessions
from engram_core.store.database import Connection, transaction
from engram_core.text import clip, clip_middle, one_line, storable

_MOST_TODOS = 20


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
    total = Ingested()
    main = transcript or Path(session.transcript)
    if not main.is_file():
        return total
    recall_secrets(db, session, redact, main)
    for path in [main, *transcripts.subagent_files(main)]:
        name, size = storable(str(path)), path.stat().st_size
        cursor = stored.cursor_of(db, name)
        for batch in transcripts.read(path, cursor, subagent=path != main):
            if batch.cursor == cursor and size == stored.size_when_read(db, name):
                continue
            with transaction(db):
                if sessions.get(db, session.n).off:
                    return total
                tally = _Tally(db, session, stored.load(db, session.n), redact, keep_turns)
                total.records += sum(map(tally.add, batch.records))
                tally.save()
                stored.save_cursor(db, session.n, name, batch, size)
            total.skipped_lines += batch.skipped_lines
    return total


def recall_secrets(db: Connection, session: Session, redact: Redactor, transcript: Path) -> None:
    """Shows the redactor the session's earlier secrets, so that it masks their echoes. None is stored."""
    offsets = stored.load(db, session.n).secret_lines
    for record in transcripts.read_at(transcript, offsets) if offsets and transcript.is_file() else ():
        for item in record.items:
            match item:
                case Speech(text=text) | ToolCall(target=text) | ToolResult(error=text):
                    redact(text)


class _Tally:
    """Adds one batch of records to a session's facts."""

    def __init__(
        self, db: Connection, session: Session, facts: Facts, redact: Redactor, keep_turns: bool
    ) -> None:
        self._db, self._session, self._facts, self._redact = db, session, facts, redact
        self._keep_turns = keep_turns
        self._now = time.time()
        self._title: Title | None = None  # it repeats, so it is redacted once, at the end

    def add(self, record: Record) -> bool:
        facts, secrets_before, first_seq = self._facts, self._redact.secrets_met, self._facts.seq + 1
        if record.time and record.time < self._session.read_from:
            return False
        if record.key is not None:
            if not record.items or not stored.claim_record(self._db, record.key, facts.session, first_seq):
                return False
            when = min(record.time or facts.last_at or self._now, self._now)
            facts.first_at, facts.last_at = min(facts.first_at or when, when), max(facts.last_at, when)
            if not record.subagent:
                facts.branch = record.branch or facts.branch
        for item in record.items:
            if isinstance(item, Title):
                self._offer_title(item)
            else:
                facts.seq += 1
                self._add_item(item, when, record.subagent)
        if self._keep_turns and record.key is not None and not facts.in_aside:
            conversation.keep(self._db, facts.session, first_seq, when, record, self._redact)
        if self._redact.secrets_met > secrets_before and not record.subagent:
            facts.secret_lines.append(record.offset)
        return record.key is not None

    def save(self) -> None:
        facts = self._facts
        if self._title:
            facts.title = clip(one_line(self._redact(self._title.text)), 100)
        stored.save(self._db, facts)

    def _offer_title(self, title: Title) -> None:
        if title.rank >= self._facts.title_rank:
            self._title, self._facts.title_rank = title, title.rank

    def _add_item(self, item: Item, when: float, subagent: bool) -> None:
        db, facts, root = self._db, self._facts, self._session.root
        match item:
            case ToolCall():
                if item.action == "run":
                    target = excerpts.short_command(item.target, root, self._redact)
                else:
                    target = clip(self._redact(excerpts.stored_path(item.target, root)), 1000)
                step = Step(facts.seq, when, item.action, clip(item.tool, 200), target, subagent=subagent)
                stored.add_step(db, facts.session, step, record_key(item.id.encode()) if item.id else None)
            case ToolResult():
                self._add_result(item, when, subagent)
            case Mark(kind="aside"):
                facts.in_aside = True
            case Mark():
                stored.add_step(db, facts.session, Step(facts.seq, when, item.kind))
            case TodoChange():
                self._change_todos(item)
            case Speech():
                self._add_speech(item, when)

    def _add_result(self, result: ToolResult, when: float, subagent: bool) -> None:
        db, facts, key = self._db, self._facts, record_key(result.id.encode())
        call = stored.call_of(db, facts.session, key)
        step = replace(
            call or Step(0, when, "other", subagent=subagent), seq=facts.seq, outcome=result.outcome
        )
        if result.outcome == "error":
            error, signature = excerpts.error_of(step, result.error, self._session.root, self._redact)
            step = replace(step, error=error, signature=signature)
        if call is None and result.outcome != "ok":  # a failure counts even where its call is missing
            stored.add_step(db, facts.session, step, key)
        elif call and not call.outcome:
            stored.finish_call(db, facts.session, key, step)
            if step.kind == "edit" and step.outcome == "ok":
                facts.edits += 1
                facts.edit_request, facts.edit_request_seq = facts.request, facts.request_seq

    def _add_reaction(self, speech: Speech, text: str, when: float) -> None:
        """The words are kept only where they correct Claude, or explain a rejection or an interrupt."""
        facts = self._facts
        last = next(iter(stored.steps(self._db, facts.session, last=1)), None)
        answers_a_question = facts.reply_seq > (last.seq if last else 0) and "?" in facts.reply[-200:]
        reaction = reaction_in(text, answers_a_question)
        if reaction == "correction" and not (facts.prompts or facts.request):
            reaction = ""  # there is nothing to correct yet
        explains = (
            last and (last.kind == "interrupt" or last.outcome == "rejected") and not is_small_talk(text)
        )
        words = clip(one_line(text), 200) if reaction == "correction" or explains else ""
        stored.add_step(self._db, facts.session, Step(facts.seq, when, speech.voice, "", words, reaction))

    def _change_todos(self, change: TodoChange) -> None:
        facts = self._facts
        todos = {} if change.replaces_all else facts.todos
        todos |= {key: clip(one_line(self._redact(text)), 160) for key, text in change.open.items()}
        facts.todos = dict([pair for pair in todos.items() if pair[0] not in change.closed][:_MOST_TODOS])
        facts.todos_seq = facts.seq

    def _add_speech(self, speech: Speech, when: float) -> None:
        facts, redacted = self._facts, self._redact(speech.text)
        text = one_line(redacted)
        facts.in_aside &= speech.voice not in HUMAN_VOICES
        if speech.voice == "reply" and not facts.in_aside:
            facts.reply, facts.reply_seq = clip_middle(text.replace("**", ""), 600), facts.seq
        if speech.voice in ("prompt", "feedback"):
            self._add_reaction(speech, redacted, when)
            facts.prompts += speech.voice == "prompt"
        if speech.voice == "recap":
            facts.recap, facts.recap_seq = clip(text, 600), facts.seq
        elif speech.voice in ("prompt", "command", "feedback") and not is_small_talk(text):
            facts.requests += not is_question(text)
            facts.request, facts.request_seq = clip_middle(text, 400), facts.seq
            if not facts.title_rank:
                self._offer_title(Title(text, 1))
