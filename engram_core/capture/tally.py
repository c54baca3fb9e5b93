"""Adds one batch of excerpted records to a session's facts and steps, inside a transaction."""

import time

from engram_core.capture import conversation
from engram_core.capture.excerpts import MOST_TODOS
from engram_core.model import (
    HUMAN_VOICES,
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
    Withdrawal,
)
from engram_core.reactions import reaction_in
from engram_core.smalltalk import is_question, is_small_talk
from engram_core.store import conversation as kept_turns
from engram_core.store import facts as stored
from engram_core.store import step_log
from engram_core.store.database import Connection
from engram_core.text import clip, clip_middle, one_line


class Tally:
    def __init__(self, db: Connection, session: Session, keep_turns: bool) -> None:
        self._db, self._session, self._keep_turns, self._now = db, session, keep_turns, time.time()
        self._facts = stored.load(db, session.n)
        tail = step_log.tail(db, session.n)
        self._open = step_log.open_calls(tail)
        self._finished: list[Step] = []
        self._last = tail[-1] if tail else Step(0, 0, "")
        self._reply: str | None = None  # most are followed by another, so only the last is shaped

    def add(self, records: list[Record]) -> int:
        """Returns how many were new."""
        facts, count, claims = self._facts, 0, dict[int, int]()
        known = stored.claimed(self._db, [record.key for record in records if record.key is not None])
        read_from = self._session.read_from
        for record in records:
            if record.has_secret and not record.subagent and record.offset not in facts.secret_lines:
                facts.secret_lines.append(record.offset)
            key, items = record.key, record.items
            if key is not None and items and isinstance(items[0], Withdrawal):
                self._withdraw(key, records) if key in known else None
                continue
            if not items or key in known or (read_from and record.time and record.time < read_from):
                continue
            if key is not None:
                known.add(key)
                claims[key] = facts.seq + 1
            elif isinstance(items[0], Title):
                self._offer_title(items[0])
                continue
            elif not (isinstance(items[0], ToolResult) and items[0].id in self._open):
                continue
            self._add_record(record)
            count += 1
        self._shape_reply()
        stored.claim(self._db, facts.session, claims.items())
        step_log.append(self._db, facts.session, self._finished, self._open.values())
        stored.save(self._db, facts)
        return count

    def _add_record(self, record: Record) -> None:
        facts, first_seq = self._facts, self._facts.seq + 1
        when = min(record.time or facts.last_at or self._now, self._now)
        if when > facts.last_at:
            facts.last_at = when
        if when < facts.first_at or not facts.first_at:
            facts.first_at = when
        if record.branch and not record.subagent:
            facts.branch = record.branch
        for item in record.items:
            facts.seq += 1
            self._add_item(item, int(when), record.subagent)
        if self._keep_turns and not facts.in_aside:
            conversation.keep(self._db, facts.session, first_seq, when, record)

    def _withdraw(self, key: int, records: list[Record]) -> None:
        """A revised transcript is read from its start, so what was said before is among the records."""
        facts = self._facts
        seq = stored.seq_of_record(self._db, key, facts.session)
        kept_turns.drop(self._db, facts.session, seq or 0)
        facts.prompts -= step_log.drop_prompt(self._db, facts.session, seq or 0)
        if seq == facts.edit_request_seq:
            facts.edit_request, facts.edit_request_seq = "", 0
        if seq == facts.request_seq:
            if facts.title_rank == 1 and facts.title == clip(facts.request, 100):
                facts.title, facts.title_rank = "", 0
            said, facts.request_seq = self._last_before(seq, "prompt", records)
            facts.request = clip_middle(said, 400)
        if seq == facts.reply_seq:
            self._reply, facts.reply_seq = self._last_before(seq, "reply", records)

    def _last_before(self, seq: int, voice: str, records: list[Record]) -> tuple[str, int]:
        for record in reversed(records):
            if record.key is not None and isinstance(said := record.items[0], Speech) and said.voice == voice:
                own = stored.seq_of_record(self._db, record.key, self._facts.session) or seq
                if own < seq:
                    return one_line(said.text), own
        return "", 0

    def _offer_title(self, title: Title) -> None:
        if title.rank >= self._facts.title_rank:
            self._facts.title, self._facts.title_rank = clip(one_line(title.text), 100), title.rank

    def _add_item(self, item: Item, when: int, subagent: bool) -> None:
        facts = self._facts
        if isinstance(item, ToolCall):
            self._last = Step(
                facts.seq, when, item.action, item.tool, item.target, subagent=subagent, call=item.id
            )
            if item.id:
                self._open.setdefault(item.id, self._last)
            else:
                self._finished.append(self._last)
        elif isinstance(item, ToolResult):
            self._add_result(item, when, subagent)
        elif isinstance(item, Speech):
            self._add_speech(item, when)
        elif isinstance(item, TodoChange):
            todos = ({} if item.replaces_all else facts.todos) | item.open
            facts.todos = dict([pair for pair in todos.items() if pair[0] not in item.closed][:MOST_TODOS])
            facts.todos_seq = facts.seq
        elif item == Mark("aside"):
            facts.in_aside = True
        elif isinstance(item, Mark):
            self._add_step(Step(facts.seq, when, item.kind))

    def _add_step(self, step: Step) -> None:
        self._finished.append(step)
        self._last = step

    def _add_result(self, result: ToolResult, when: int, subagent: bool) -> None:
        """Moves a call to when its result came. A failure counts even where its call is missing."""
        facts, step = self._facts, self._open.pop(result.id, None)
        if step is None and result.outcome == "ok":
            return
        step = step or Step(0, when, "other", subagent=subagent)
        step.seq, step.call, step.outcome, step.error, step.signature = (
            facts.seq, "", result.outcome, result.error, result.signature,
        )  # fmt: skip
        self._add_step(step)
        if step.kind == "edit" and step.outcome == "ok":
            facts.edits += 1
            facts.edit_request, facts.edit_request_seq = facts.request, facts.request_seq

    def _add_speech(self, speech: Speech, when: int) -> None:
        facts = self._facts
        facts.in_aside &= speech.voice not in HUMAN_VOICES
        if speech.voice == "reply":
            if not facts.in_aside:
                self._reply, facts.reply_seq = speech.text, facts.seq
            return
        text = one_line(speech.text)
        if speech.voice in ("prompt", "feedback"):
            self._add_reaction(speech, text, when)
            facts.prompts += speech.voice == "prompt"
        if speech.voice == "recap":
            facts.recap, facts.recap_seq = clip(text, 600), facts.seq
        elif speech.voice in ("prompt", "command", "feedback") and not is_small_talk(text):
            facts.requests += not is_question(text)
            facts.request, facts.request_seq = clip_middle(text, 400), facts.seq
            if not facts.title_rank:
                self._offer_title(Title(text, 1))

    def _shape_reply(self) -> None:
        if self._reply is not None:
            self._facts.reply, self._reply = clip_middle(one_line(self._reply).replace("**", ""), 600), None

    def _add_reaction(self, speech: Speech, line: str, when: int) -> None:
        """The words are kept only where they correct the agent, or explain a rejection or an interrupt."""
        facts, last = self._facts, self._last
        self._shape_reply()
        reaction = reaction_in(speech.text, facts.reply_seq > last.seq and "?" in facts.reply[-200:])
        if reaction == "correction" and not (facts.prompts or facts.request):
            reaction = ""  # there is nothing to correct yet
        explains = (last.kind == "interrupt" or last.outcome == "rejected") and not is_small_talk(line)
        words = clip(line, 200) if reaction == "correction" or explains else ""
        self._add_step(Step(facts.seq, when, speech.voice, "", words, reaction))
