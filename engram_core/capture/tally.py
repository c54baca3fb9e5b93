"""Adds excerpted records up to a session's facts and steps. Needs no database."""

import time
from collections.abc import Container, Iterable, Sequence
from operator import attrgetter

from msgspec import Struct

from engram_core.capture import conversation
from engram_core.capture.excerpts import LONGEST_REQUEST, MOST_TODOS, reply_excerpt
from engram_core.model.session import Facts, KeptTurn, Step
from engram_core.model.transcript import (
    HUMAN_VOICES,
    Item,
    Mark,
    Record,
    Speech,
    Title,
    TodoChange,
    ToolCall,
    ToolResult,
    Withdrawal,
)
from engram_core.text.reactions import reaction_in
from engram_core.text.smalltalk import is_question, is_small_talk
from engram_core.text.strings import clip, clip_middle, one_line


class Tallied(Struct, array_like=True):
    """The facts as they now stand, and what is to be added to the store."""

    facts: Facts
    finished: list[Step] = []
    open_calls: dict[str, Step] = {}
    claims: dict[int, int] = {}  # each new record's position, by its key
    turns: list[KeptTurn] = []
    records: int = 0

    @property
    def steps(self) -> list[Step]:
        return sorted([*self.finished, *self.open_calls.values()], key=attrgetter("seq"))


def tally(
    records: Iterable[Record],
    facts: Facts,
    keep_turns: bool,
    tail: Sequence[Step] = (),
    known: Container[int] = (),
    read_from: float = 0,
) -> Tallied:
    """`tail` has the session's last step and its open calls. A record with a known key adds nothing."""
    adding = _Adding(facts, tail, keep_turns)
    total, claims, open_calls = adding.total, adding.total.claims, adding.total.open_calls
    for record in records:
        if record.has_secret and not record.subagent and record.offset not in facts.secret_lines:
            facts.secret_lines.append(record.offset)
        key, items = record.key, record.items
        if not items or (read_from and record.time and record.time < read_from):
            continue
        if key is not None:
            if key in known or key in claims or type(items[0]) is Withdrawal:
                continue
            claims[key] = facts.seq + 1
        elif type(items[0]) is Title:
            adding.offer_title(items[0])
            continue
        elif not (isinstance(items[0], ToolResult) and items[0].id in open_calls):
            continue
        adding.add_record(record)
        total.records += 1
    adding.shape_reply()
    return total


class _Adding:
    def __init__(self, facts: Facts, tail: Sequence[Step], keep_turns: bool) -> None:
        self.total = Tallied(facts, open_calls={step.call: step for step in tail if step.call})
        self._facts, self._finished, self._open = facts, self.total.finished, self.total.open_calls
        self._keep_turns, self._now = keep_turns, time.time()
        self._last = tail[-1] if tail else Step(0, 0, "")
        self._reply: str | None = None  # most are followed by another, so only the last is shaped

    def add_record(self, record: Record) -> None:
        facts, first_seq = self._facts, self._facts.seq + 1
        when = record.time or facts.last_at or self._now
        if when > self._now:
            when = self._now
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
            self.total.turns += conversation.turns_in(record, facts.session, first_seq, when)

    def offer_title(self, title: Title) -> None:
        if title.rank >= self._facts.title_rank:
            self._facts.title, self._facts.title_rank = clip(one_line(title.text), 100), title.rank

    def _add_item(self, item: Item, when: int, subagent: bool) -> None:
        facts = self._facts
        if type(item) is ToolCall:
            self._last = Step(
                facts.seq, when, item.action, item.tool, item.target, subagent=subagent, call=item.id
            )
            if item.id:
                self._open.setdefault(item.id, self._last)
            else:
                self._finished.append(self._last)
        elif type(item) is ToolResult:
            self._add_result(item, when, subagent)
        elif type(item) is Speech:
            self._add_speech(item, when)
        elif type(item) is TodoChange:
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
            facts.request, facts.request_seq = clip_middle(text, LONGEST_REQUEST), facts.seq
            if not facts.title_rank:
                self.offer_title(Title(text, 1))

    def shape_reply(self) -> None:
        if self._reply is not None:
            self._facts.reply, self._reply = reply_excerpt(self._reply), None

    def _reply_asks(self) -> bool:
        if self._reply is not None and "?" not in self._reply:
            return False
        self.shape_reply()
        return "?" in self._facts.reply[-200:]

    def _add_reaction(self, speech: Speech, line: str, when: int) -> None:
        """The words are kept only where they correct the agent, or explain a rejection or an interrupt."""
        facts, last = self._facts, self._last
        reaction = reaction_in(speech.text, facts.reply_seq > last.seq and self._reply_asks())
        if reaction == "correction" and not (facts.prompts or facts.request):
            reaction = ""  # there is nothing to correct yet
        explains = (last.kind == "interrupt" or last.outcome == "rejected") and not is_small_talk(line)
        words = clip(line, 200) if reaction == "correction" or explains else ""
        self._add_step(Step(facts.seq, when, speech.voice, "", words, reaction))
