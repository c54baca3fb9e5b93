"""Reads from a session's transcripts what its step log does not keep: commits, and subagents' results.

Both become turns that are nobody's own words. Each has the key of the call that led to it, and is read only
if that call counts, so it is left out along with an excluded or abandoned turn.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from engram_core import agents
from engram_core.agents.common.fields import output_text
from engram_core.agents.common.protocol import Transcripts
from engram_core.digest.choices import chosen_options
from engram_core.digest.git_commits import describe_commits
from engram_core.model.aside import is_in_aside
from engram_core.model.session import Facts, Session, Step, Turn
from engram_core.model.transcript import HUMAN_VOICES, Cursor, Record, Report, Speech, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts as stored_facts
from engram_core.store.connection import Connection
from engram_core.text.strings import storable

_RECORDS_BACK = 50
_WIDENING = 8
_LAST_RECORDS = 6


@dataclass
class Outcomes:
    turns: list[Turn] = field(default_factory=list)
    early_results: dict[str, ToolResult] = field(default_factory=dict)  # by the call that they came before
    last_digested_reply: Turn | None = None  # not redacted

    def options_chosen_by(self, answer: Turn, redact: Redactor) -> list[Turn]:
        """Returns those that the last digest's turns offered, where the first turn since then picks them."""
        offer = self.last_digested_reply
        if offer is None or not answer.human:
            return []
        text = redact.ends(offer.text)
        options = [text[option.start : option.end] for option in chosen_options(text, answer.text)]
        return [replace(offer, text="".join(options).strip())] if options else []

    def settled(self, step: Step) -> Step:
        """Returns the step with its outcome. It lacks that if an ingest read the result without the call."""
        result = self.early_results.get(step.call)
        return replace(step, outcome=result.outcome, call="") if result else step


class _Place(NamedTuple):
    """Where a record that counts stands in its session."""

    key: int
    seq: int  # of its first item
    time: float


class _Run(NamedTuple):
    """A shell command."""

    place: _Place
    command: str


def read_outcomes(
    db: Connection, session: Session, facts: Facts, start: int, end: Cursor, redact: Redactor
) -> Outcomes:
    """Returns those of the undigested positions, whose records lie from the offset `start` on.

    `end` is how far the transcript has been ingested. The reading begins a little before `start`, and further
    back if that is too late, as when a subagent reports on a task that it was given long before.
    """
    path = Path(session.transcript)
    reader = agents.get(session.agent).transcripts()
    if facts.seq <= facts.digested_seq or not any(reader.stamp(path)):
        return Outcomes()
    subagent_files = [
        file for file in reader.subagent_files(path) if not _is_digested(db, session, facts, reader, file)
    ]
    records_back = _RECORDS_BACK
    while True:
        cursor = reader.cursor_before(path, start, records_back, end)
        collector = _Collector(db, session, facts, redact)
        collector.read_main(reader.outline(path, cursor), end)
        for file in subagent_files:
            collector.read_subagent(reader.outline(file, Cursor()))
        if not cursor.offset or not collector.lacks_earlier_records:
            return collector.finish()
        records_back *= _WIDENING


def _is_digested(db: Connection, session: Session, facts: Facts, reader: Transcripts, file: Path) -> bool:
    """Returns whether the last records of a subagent's file show that a digest has had all of it."""
    end = stored_facts.cursor_of(db, storable(str(file)))
    last_records = reader.outline(file, reader.cursor_before(file, end.offset, _LAST_RECORDS, end))
    keys = [record.key for record in last_records if record.key is not None]
    last_seq = max((stored_facts.seq_of_record(db, key, session.n) or 0 for key in keys), default=0)
    return 0 < last_seq <= facts.digested_seq


def _has_prompt(record: Record) -> bool:
    return any(isinstance(item, Speech) and item.voice in HUMAN_VOICES for item in record.items)


class _Collector:
    def __init__(self, db: Connection, session: Session, facts: Facts, redact: Redactor) -> None:
        self._db = db
        self._session = session
        self._facts = facts
        self._redact = redact
        self._outcomes = Outcomes()
        self._main_places: list[_Place] = []
        self._called: set[str] = set()
        self._open_runs: dict[str, _Run] = {}  # the undigested ones, by their call's id
        self._reported: set[tuple[str, str]] = set()
        self._has_digested_prompt = False
        self._has_loose_end = False  # something undigested belongs to a record before the first

    @property
    def lacks_earlier_records(self) -> bool:
        return self._has_loose_end or not self._has_digested_prompt

    def read_main(self, records: Iterable[Record], end: Cursor) -> None:
        """A report belongs to the digest that has the agent's next record, which is its reaction to it."""
        tasks: dict[str, _Place] = {}  # the calls on which a report may come, by id
        waiting: list[Report] = []
        is_waiting_ingested = False
        in_aside = False
        for record in records:
            in_aside = is_in_aside(record, in_aside)
            if record.reports:
                waiting += record.reports
                is_waiting_ingested = record.offset < end.offset
            place = self._place_of(record)
            self._note_calls(record, None if in_aside else place)
            if record.key is None or record.subagent:
                continue
            if place is None:
                tasks.clear()  # a subagent may have been given more to do in a turn that is left out
                continue
            self._add_reports(waiting, tasks, place, seq=place.seq - 1)
            waiting = []
            self._main_places.append(place)
            if record.opens_turn and place.seq <= self._facts.digested_seq and _has_prompt(record):
                self._has_digested_prompt = True
            if not in_aside:
                tasks.update((item.id, place) for item in record.items if isinstance(item, ToolCall))
                self._note_digested_reply(record, place)
        if is_waiting_ingested and self._main_places:
            self._add_reports(waiting, tasks, self._main_places[-1], seq=self._facts.seq)

    def read_subagent(self, records: Iterable[Record]) -> None:
        for record in records:
            record.subagent = True
            self._note_calls(record, self._place_of(record))

    def finish(self) -> Outcomes:
        for run in self._open_runs.values():
            self._add_commits(run, result=None)
        return self._outcomes

    def _place_of(self, record: Record) -> _Place | None:
        """Returns None for a record that does not count, or that may not be sent."""
        if record.key is None:
            return None
        seq = stored_facts.seq_of_record(self._db, record.key, self._session.n)
        when = min(record.time or self._facts.last_at, self._facts.last_at)
        if not seq or when < self._session.send_from:
            return None
        return _Place(record.key, seq, when)

    def _is_undigested(self, place: _Place) -> bool:
        return self._facts.digested_seq < place.seq <= self._facts.seq

    def _note_digested_reply(self, record: Record, place: _Place) -> None:
        speech = record.items[0]
        if place.seq <= self._facts.digested_seq and isinstance(speech, Speech):
            reply = Turn(place.seq, place.key, place.time, speech.voice, speech.text)
            self._outcomes.last_digested_reply = reply if speech.voice == "reply" else None

    def _note_calls(self, record: Record, place: _Place | None) -> None:
        for index, item in enumerate(record.items):
            if isinstance(item, ToolResult):
                self._note_result(item)
            elif isinstance(item, ToolCall) and item.id not in self._called:
                if item.id:
                    self._called.add(item.id)
                if place and self._is_undigested(place) and item.action == "run":
                    seq = self._seq_at(place.time) if record.subagent else place.seq + index
                    self._note_run(item, place._replace(seq=seq))

    def _note_run(self, call: ToolCall, place: _Place) -> None:
        run = _Run(place, call.target)
        early_result = self._outcomes.early_results.get(call.id)
        if early_result or not call.id:  # no result can name a call without an id
            self._add_commits(run, early_result)
        else:
            self._open_runs[call.id] = run

    def _note_result(self, result: ToolResult) -> None:
        if result.id in self._open_runs:
            self._add_commits(self._open_runs.pop(result.id), result)
        elif result.id and result.id not in self._called:
            self._outcomes.early_results[result.id] = result

    def _add_commits(self, run: _Run, result: ToolResult | None) -> None:
        outcome = result.outcome if result else ""
        output = (output_text(result.output) or result.error) if result else ""
        for line in describe_commits(run.command, outcome, output, self._session.root, self._redact):
            self._add_turn("commit", line, run.place)

    def _seq_at(self, time: float) -> int:
        """Returns the main thread's position at that time. A subagent's own tells only when it was read."""
        count = bisect_right(self._main_places, time, key=lambda place: place.time)
        if not count:
            self._has_loose_end = True
            return self._facts.seq
        return self._main_places[count - 1].seq

    def _add_reports(self, reports: list[Report], tasks: dict[str, _Place], place: _Place, seq: int) -> None:
        if not self._is_undigested(place):
            return
        for report in reports:
            if report.call not in self._called:
                self._has_loose_end = True
            # A background subagent's answer may be both notified and fetched.
            if report.call in tasks and (report.call, report.text) not in self._reported:
                self._reported.add((report.call, report.text))
                text = self._redact.ends(report.text).strip()
                self._add_turn("report", text, _Place(tasks[report.call].key, seq, place.time))

    def _add_turn(self, voice: Literal["report", "commit"], text: str, place: _Place) -> None:
        if text:
            self._outcomes.turns.append(Turn(place.seq, place.key, place.time, voice, text))
