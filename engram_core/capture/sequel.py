"""Looks at the records that follow a session's last survey, without reading those before them.

It leaves out no turn itself. In any doubt it asks for a new survey, which has the rules.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from engram_core.agents.common.protocol import Transcripts
from engram_core.capture import reach
from engram_core.capture.carried_todos import todos_in
from engram_core.capture.exclusions import Exclusions
from engram_core.capture.history import Source
from engram_core.capture.survey import fingerprint_of, is_recap, verdict_on
from engram_core.model.transcript import Cursor, Record, Title, ToolCall, ToolResult
from engram_core.store.screenings import Screening
from engram_core.text.strings import storable


def tells_of_left_out_turn(record: Record, last: Screening) -> bool:
    """Returns whether a raw record is a title or a recap that may. Both tell of the whole session so far."""
    if record.key is not None:
        return last.has_excluded_turn and is_recap(record)
    titles = [fingerprint_of(item.text) for item in record.items if isinstance(item, Title)]
    return any(last.titles.get(title, last.has_excluded_turn) for title in titles)


@dataclass(frozen=True)
class Sequel:
    """A session's records past the cursors. `was_excluded` says that of a record's key."""

    source: Source
    root: str
    exclusions: Exclusions
    was_excluded: Callable[[int], bool]
    last: Screening
    cursors: Mapping[str, Cursor]

    def needs_survey(self) -> bool:
        """Returns whether any of them may belong to a turn that is left out."""
        main = self.source.path
        reader = self.source.reader
        return any(self._file_needs_survey(reader, file) for file in [main, *reader.subagent_files(main)])

    def _file_needs_survey(self, reader: Transcripts, file: Path) -> bool:
        cursor = self.cursors.get(storable(str(file)), Cursor())
        is_earlier_subagent = file != self.source.path and cursor.offset > 0
        earliest_start = 0 if is_earlier_subagent else self.last.last_turn_start  # of the records' turns
        is_in_doubt = self.last.ends_in_doubt or fingerprint_of(file) in self.last.subagents_in_doubt
        if not reader.has_own_times:
            earliest_start = 0
            # Without times, a subagent counts as working for every turn that has started one.
            may_join_excluded = file != self.source.path and self.last.has_excluded_turn
            is_in_doubt = is_in_doubt or may_join_excluded or bool(self.last.subagents_in_doubt)

        follower = reach.Follower()
        calls: set[str] = set()
        for record in reader.outline(file, cursor):
            if is_in_doubt or self._may_be_of_earlier_turn(record, reader.has_own_times):
                return True
            if self.last.has_excluded_todo and todos_in(record):
                return True
            if verdict_on(record, self.root, self.exclusions, follower).covers(earliest_start, math.inf):
                return True
            calls.update(item.id for item in record.items if isinstance(item, ToolCall))
            if self._answers_earlier_call(record, calls, earliest_start):
                return True
        return False

    def _may_be_of_earlier_turn(self, record: Record, is_dated: bool) -> bool:
        """Such as a record of a file that was written again, or the task of a subagent that is seen late."""
        if record.key is None and not record.opens_turn:
            return False
        if is_dated and (record.time or 0) <= self.last.last_turn_start:
            return True
        return record.key is not None and self.was_excluded(record.key)

    def _answers_earlier_call(self, record: Record, calls: set[str], earliest_start: float) -> bool:
        """Returns whether the record cannot be judged without a call that is not among these."""
        if record.reports_on and record.reports_on not in calls and self.last.has_excluded_turn:
            return True
        has_lone_result = any(isinstance(item, ToolResult) and item.id not in calls for item in record.items)
        return has_lone_result and self.exclusions.may_cover(earliest_start, math.inf)
