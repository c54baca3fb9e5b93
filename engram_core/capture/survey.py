"""Goes through a whole session, turn by turn, to find what must be left out. It stores nothing.

A turn is a prompt and all that follows up to the next, with the work of the subagents that it started.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from engram_core.capture import reach
from engram_core.capture.carried_todos import CarriedTodos, todos_in
from engram_core.capture.exclusions import CLEAR, Exclusions, Verdict
from engram_core.capture.history import Source
from engram_core.model.transcript import (
    USERS_TITLE_RANK,
    Cursor,
    Mark,
    Record,
    Speech,
    Title,
    TodoChange,
    ToolCall,
    Withdrawal,
    is_interrupted,
)
from engram_core.store.screenings import Screening
from engram_core.text.strings import fingerprint, storable

_DELEGATING_TOOLS = ("task", "agent", "subagent")


@dataclass
class Survey:
    """Records are named by their keys."""

    present: set[int] = field(default_factory=set)  # all that the transcripts hold, if the agent deletes any
    abandoned: set[int] = field(default_factory=set)
    excluded: set[int] = field(default_factory=set)
    titles: set[str] = field(default_factory=set)  # those that may tell of a turn that is left out
    todos: set[str] = field(default_factory=set)  # those that come from an excluded turn
    for_later: Screening = field(default_factory=Screening)

    def leaves_out(self, record: Record) -> bool:
        """Returns whether a record does not count. It must not have been redacted yet."""
        if record.key is None:
            return any(isinstance(item, Title) and item.text in self.titles for item in record.items)
        return record.key in self.abandoned or record.key in self.excluded

    def drop_todos(self, record: Record) -> None:
        """Takes those that are left out from a record that counts. It must not have been redacted yet."""
        for item in record.items:
            if isinstance(item, TodoChange):
                item.open = {key: text for key, text in item.open.items() if text not in self.todos}


@dataclass
class _Turn:
    start: float = math.inf
    end: float = 0
    verdict: Verdict = CLEAR  # on all the places that it reached
    keys: list[int] = field(default_factory=list)
    recaps: list[int] = field(default_factory=list)
    titles: list[Title] = field(default_factory=list)  # those that first appeared in it
    reports: list[int] = field(default_factory=list)  # later records that follow its background work's report
    todos: list[str] = field(default_factory=list)
    delegates: bool = False
    is_interrupted: bool = False
    was_excluded: bool = False  # by an earlier survey, or with the turn that it continues or is continued by
    is_abandoned: bool = False

    @property
    def is_excluded(self) -> bool:
        if self.was_excluded:
            return True
        if not self.end:  # it may be of any time
            return self.verdict != CLEAR
        return self.verdict.covers(self.start, self.end)

    @property
    def is_in_doubt(self) -> bool:
        """Returns whether it is left out, or would be if it went on."""
        return self.is_abandoned or self.is_excluded or self.verdict.covers(self.start, math.inf)


def survey(source: Source, root: str, exclusions: Exclusions, was_excluded: Callable[[int], bool]) -> Survey:
    """`root` is where the session ran, for the records that do not say.

    `was_excluded` says that of a record's key. Its turn stays excluded, even after `include`.
    """
    surveyor = _Surveyor(source, root, exclusions)
    surveyor.read_main(source.reader.outline(source.path, Cursor()))
    for file in source.reader.subagent_files(source.path):
        surveyor.read_subagent(file, source.reader.outline(file, Cursor()))
    return surveyor.result(was_excluded)


def fingerprint_of(name: str | Path) -> str:
    """Returns how a `Screening` names a title or a file."""
    return fingerprint(storable(str(name)))


def verdict_on(record: Record, root: str, exclusions: Exclusions, follower: reach.Follower) -> Verdict:
    verdict = CLEAR
    if not exclusions.fingerprint:
        return verdict
    if record.cwd and not _may_come_between_turns(record):
        verdict = exclusions.of_folder(record.cwd)
    return verdict.joined(exclusions.of_reach(follower.reach_of(record, record.cwd or root)))


def _may_come_between_turns(record: Record) -> bool:
    return is_recap(record) or record.items == [Mark("compaction")]


def is_recap(record: Record) -> bool:
    return any(isinstance(item, Speech) and item.voice == "recap" for item in record.items)


class _Surveyor:
    def __init__(self, source: Source, root: str, exclusions: Exclusions) -> None:
        self._source = source
        self._root = root
        self._exclusions = exclusions
        self._follower = reach.Follower()
        self._turns = [_Turn()]
        self._turn_by_call: dict[str, _Turn] = {}
        self._turns_by_subagent: dict[Path, list[_Turn]] = {}  # those that it last worked for
        self._reported_turns: list[_Turn] = []  # those whose background work has reported in the last turn
        self._seen_titles: set[str] = set()
        self._withdrawn: set[int] = set()

    def read_main(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.opens_turn and not record.subagent:
                self._reported_turns = []
                if self._turns[-1].keys or self._turns[-1].verdict != CLEAR:
                    self._turns.append(_Turn())
            if record.reports_on in self._turn_by_call:
                self._reported_turns.append(self._turn_by_call[record.reports_on])
            self._add(record, self._turns[-1])
            self._note_titles_and_withdrawals(record)
            if record.key is not None:
                for turn in self._reported_turns:
                    turn.reports.append(record.key)

    def read_subagent(self, file: Path, records: Iterable[Record]) -> None:
        """A subagent works for the turn in which it was last given a task, however long that takes."""
        turns: list[_Turn] = []
        for record in records:
            if record.opens_turn or not turns:
                turns = self._turns_that_delegated_at(record.time)
            for turn in turns:
                self._add(record, turn)
        self._turns_by_subagent[file] = turns

    def result(self, was_excluded: Callable[[int], bool]) -> Survey:
        found = Survey(abandoned=set(self._withdrawn))
        for turn in self._turns:
            if self._source.reader.deletes_abandoned:
                found.present.update(turn.keys)
            own_keys = [key for key in turn.keys if key not in turn.recaps]  # a recap may go for another turn
            turn.was_excluded = bool(own_keys) and was_excluded(own_keys[0])
            turn.is_abandoned = bool(turn.keys) and turn.keys[0] in self._withdrawn
        self._exclude_across_interruptions()

        todos = CarriedTodos()
        follows_excluded = False
        for turn in self._turns:
            todos.add(turn.todos, turn.is_excluded)
            if turn.is_excluded:
                found.excluded.update(turn.keys, turn.reports)
                follows_excluded = True
            if follows_excluded:  # a recap or a title tells of the whole session so far
                found.excluded.update(turn.recaps)
                found.titles.update(title.text for title in turn.titles)
            if turn.is_abandoned:
                found.abandoned.update(turn.keys)
                found.titles.update(title.text for title in turn.titles if title.rank < USERS_TITLE_RANK)
        found.todos = todos.left_out
        found.for_later = self._for_later(found.titles)
        found.for_later.has_excluded_todo = bool(found.todos)
        return found

    def _exclude_across_interruptions(self) -> None:
        """The prompt after an interruption steers the same work, so both turns go if one does."""
        groups: list[list[_Turn]] = [[]]
        for turn in self._turns:
            if turn.is_abandoned:
                continue
            groups[-1].append(turn)
            if not turn.is_interrupted:
                groups.append([])
        for group in groups:
            if any(turn.is_excluded for turn in group):
                for turn in group:
                    turn.was_excluded = True

    def _for_later(self, left_out_titles: set[str]) -> Screening:
        subagents_in_doubt = set()
        for file, turns in self._turns_by_subagent.items():
            if any(turn.is_in_doubt for turn in turns):
                subagents_in_doubt.add(fingerprint_of(file))

        last_turn = self._turns[-1]
        return Screening(
            exclusions=self._exclusions.fingerprint,
            transcript=fingerprint_of(self._source.path),
            titles={fingerprint_of(title): title in left_out_titles for title in self._seen_titles},
            has_excluded_turn=any(turn.is_excluded for turn in self._turns),
            last_turn_start=last_turn.start if last_turn.end else 0,
            ends_in_doubt=any(turn.is_in_doubt for turn in [last_turn, *self._reported_turns]),
            subagents_in_doubt=subagents_in_doubt,
        )

    def _add(self, record: Record, turn: _Turn) -> None:
        turn.verdict = turn.verdict.joined(verdict_on(record, self._root, self._exclusions, self._follower))
        if record.time and not _may_come_between_turns(record):
            turn.start = min(turn.start, record.time)
            turn.end = max(turn.end, record.time)
        if record.key is None:
            return
        turn.keys.append(record.key)
        if self._exclusions.fingerprint:
            turn.todos += todos_in(record)
            turn.is_interrupted = is_interrupted(record, turn.is_interrupted)
        if is_recap(record):
            turn.recaps.append(record.key)
        for item in record.items:
            if isinstance(item, ToolCall) and item.id:
                self._turn_by_call[item.id] = turn
                turn.delegates = turn.delegates or item.tool.lower() in _DELEGATING_TOOLS

    def _note_titles_and_withdrawals(self, record: Record) -> None:
        for item in record.items:
            if isinstance(item, Title) and item.text not in self._seen_titles:
                self._seen_titles.add(item.text)
                self._turns[-1].titles.append(item)
            elif isinstance(item, Withdrawal):
                self._withdrawn.update(item.keys)
                if record.key is not None:
                    self._withdrawn.add(record.key)

    def _turns_that_delegated_at(self, time: float | None) -> list[_Turn]:
        """Returns the turn of that time. Where times cannot tell, returns each turn that it may have been."""
        if not time or not self._source.reader.has_own_times:
            return [turn for turn in self._turns if turn.delegates] or self._turns
        begun = [turn for turn in self._turns if turn.start <= time]
        return begun[-1:] or self._turns[:1]
