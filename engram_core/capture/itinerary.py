"""Decides which project each turn of a session belongs to. It stores nothing.

A turn goes whole, with what subagents did meanwhile. It belongs where the turn before it does, unless:

- it begins and ends in another project's folder than the session stood in;
- most of its edits are in another project, and are more than one stray edit;
- it edits nothing, and its calls have turned back to the repository that the session stands in.

A session that starts above its repository belongs there from its first turn.
"""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct, field

from engram_core.capture.history import Source, read_session
from engram_core.model.transcript import Record, ToolCall, ToolResult
from engram_core.store.workplaces import Workplace, Workplaces

if TYPE_CHECKING:
    from engram_core.capture.survey import Survey

_FEWEST_EDITS_TO_MOVE = 2
_LONGEST_CALL = 500  # characters in which a folder's name is looked for


class _Turn(Struct):
    start: float = 0
    first_folder: str = ""
    last_folder: str = ""
    keys: list[int] = field(default_factory=list)
    edits: dict[str, str] = field(default_factory=dict)  # the path of each that did not fail, by its call
    other_calls: list[str] = field(default_factory=list)  # what each names

    def add(self, record: Record) -> None:
        if record.key is not None:
            self.keys.append(record.key)
        if record.cwd and not record.subagent:
            self.first_folder = self.first_folder or record.cwd
            self.last_folder = record.cwd
        for item in record.items:
            if type(item) is ToolCall and item.action == "edit":
                self.edits[item.id or str(len(self.edits))] = os.path.join(record.cwd, item.target)
            elif type(item) is ToolCall and item.target:
                workdir = item.arguments.get("workdir") if isinstance(item.arguments, dict) else ""
                self.other_calls.append(f"{workdir or ''} {item.target[:_LONGEST_CALL]}")
            elif type(item) is ToolResult and item.outcome != "ok":
                self.edits.pop(item.id, None)


class Course:
    """Where a session stands and where it works, from turn to turn."""

    def __init__(self, workplaces: Workplaces, stands_in: Workplace, works_in: Workplace) -> None:
        self._workplaces = workplaces
        self.stands_in = stands_in
        self.works_in = works_in
        self._has_begun = False
        self._stray_edits: Counter[str] = Counter()  # by project, since the last edit where it works
        self.has_edited = False  # in a project

    def may_change_with(self, records: list[Record]) -> bool:
        """Returns whether the whole session has to be looked at. All that is ingested passes through here."""
        stands_in = self.stands_in.project
        for folder in {record.cwd for record in records}:
            workplace = self._workplaces.of_folder(folder)
            if workplace and workplace.project != stands_in:
                return True
        works_in = self.works_in.project
        for record in records:
            for item in record.items:
                if type(item) is ToolCall and item.action == "edit":
                    workplace = self._of_edit(os.path.join(record.cwd, item.target))
                    if workplace and workplace.project != works_in:
                        return True
        return works_in != stands_in and any(map(self._turns_back, _turns_in(records)))

    def take(self, turn: _Turn) -> Workplace:
        """Returns where the next turn belongs."""
        self._follow_folder(turn)
        edited = [workplace for path in turn.edits.values() if (workplace := self._of_edit(path))]
        if edited:
            self._follow_edits(edited)
            self.has_edited = True
        elif self._turns_back(turn):
            self.works_in = self.stands_in
        self._has_begun = self._has_begun or bool(turn.keys)
        return self.works_in

    def _of_edit(self, path: str) -> Workplace | None:
        return self._workplaces.of_file(os.path.join(self.stands_in.root, path))

    def _follow_folder(self, turn: _Turn) -> None:
        begins_in = self._workplaces.of_folder(turn.first_folder)
        ends_in = self._workplaces.of_folder(turn.last_folder)
        if ends_in is None or ends_in.project == self.stands_in.project:
            return
        has_stayed = begins_in is not None and begins_in.project == ends_in.project
        if has_stayed or self.stands_in.is_above(ends_in.root):
            self.stands_in = ends_in
            if not ends_in.is_above(self.works_in.root):
                self.works_in = ends_in

    def _follow_edits(self, edited: list[Workplace]) -> None:
        counts = Counter(workplace.project for workplace in edited)
        most_edited = max(edited, key=lambda workplace: counts[workplace.project])
        if counts[self.works_in.project] == counts[most_edited.project]:
            self._stray_edits.clear()
            return
        if most_edited.is_above(self.works_in.root):  # a note beside the repositories
            return
        self._stray_edits[most_edited.project] += counts[most_edited.project]
        is_stray = (
            self._stray_edits[most_edited.project] < _FEWEST_EDITS_TO_MOVE
            and self._has_begun
            and most_edited.project != self.stands_in.project
            and not self.works_in.is_above(most_edited.root)
        )
        if not is_stray:
            self.works_in = most_edited
            self._stray_edits.clear()

    def _turns_back(self, turn: _Turn) -> bool:
        """Returns whether it makes calls, and none of them names the folder that the session works in."""
        if self.stands_in.is_plain or turn.edits or not turn.other_calls:
            return False
        name = os.path.basename(self.works_in.root)
        return not any(name in call for call in turn.other_calls)


def itinerary(source: Source, left_out: Survey, course: Course) -> dict[int, Workplace]:
    """Returns where each record that counts belongs, by its key. `course` is taken to the session's end."""
    began_in = course.works_in
    workplaces: dict[int, Workplace] = {}
    is_looking_around = began_in.is_plain
    for turn in _turns_of(source, left_out):
        workplace = course.take(turn)
        if is_looking_around and began_in.is_above(workplace.root):
            workplaces = dict.fromkeys(workplaces, workplace)
        if course.has_edited or workplace != began_in:
            is_looking_around = False
        workplaces.update(dict.fromkeys(turn.keys, workplace))
    return workplaces


def _turns_of(source: Source, left_out: Survey) -> list[_Turn]:
    turns = [_Turn()]
    for file, batch in read_session(source, cursors={}):
        records = [record for record in batch.records if not left_out.leaves_out(record)]
        if file == source.path:
            _add_in_order(turns, records)
        elif source.reader.has_own_times:
            starts = [turn.start for turn in turns[1:]]
            for record in records:
                turns[bisect_right(starts, record.time or 0)].add(record)
    return turns


def _turns_in(records: list[Record]) -> list[_Turn]:
    turns = [_Turn()]
    _add_in_order(turns, records)
    return turns


def _add_in_order(turns: list[_Turn], records: Iterable[Record]) -> None:
    for record in records:
        if record.opens_turn and not record.subagent:
            turns.append(_Turn(start=max(record.time or 0, turns[-1].start)))
        turns[-1].add(record)
