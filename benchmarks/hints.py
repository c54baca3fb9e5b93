"""Replays a history in order, and lists each hint that would have fired, with what happened next.

A failure is given to the hook's own code, on a store that has only the sessions that had ended by then.
A hint is right if doing what it says would have cured the failure. The listing quotes the history.
"""

import argparse
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from scratch import scratch_home

from engram_core.agents.common.fields import output_text
from engram_core.app.core import Core
from engram_core.app.wiki import update_patterns
from engram_core.capture import history
from engram_core.capture.history import Source
from engram_core.data_folder import users_folder
from engram_core.hooks.tool_failure import take_hint
from engram_core.model.plain import Event
from engram_core.model.transcript import ToolCall, ToolResult
from engram_core.project import locate
from engram_core.text import failures
from engram_core.text.strings import clip, clip_middle, one_line
from tests.support.inprocess import read

_NEXT_CALLS = 12
_LONGEST_OUTPUT = 1200
_LONGEST_LINE = 200


class Call(NamedTuple):
    """A command, an edit or a call of an MCP tool, and how it ended."""

    time: float
    cwd: str
    tool: str
    target: str
    outcome: str
    output: str


class Moment(NamedTuple):
    """A failed call, which is the first of `calls`, or without any the end of a session."""

    time: float
    source: Source
    calls: list[Call]


def moments_in(source: Source) -> Iterator[Moment]:
    started: dict[str, tuple[ToolCall, str]] = {}
    calls = []
    end = 0.0
    for _, batch in history.read_session(source, cursors={}):
        for record in batch.records:
            end = max(end, record.time or 0)
            for item in record.items:
                if isinstance(item, ToolCall) and (item.action != "other" or item.tool.startswith("mcp__")):
                    started[item.id] = (item, record.cwd)
                elif isinstance(item, ToolResult) and item.id in started:
                    call, cwd = started.pop(item.id)
                    output = item.error or clip_middle(output_text(item.output), _LONGEST_LINE)
                    calls.append(Call(record.time or end, cwd, call.tool, call.target, item.outcome, output))

    calls.sort(key=lambda call: call.time)
    for index, call in enumerate(calls):
        is_hooked = call.tool in failures.SHELL_TOOLS or call.tool.startswith("mcp__")
        if call.outcome == "error" and is_hooked:
            yield Moment(call.time, source, calls[index : index + 1 + _NEXT_CALLS])
    if end:
        yield Moment(end, source, calls=[])


def hint_at(core: Core, moment: Moment) -> str:
    failed = moment.calls[0]
    event = Event(
        kind="failure",
        agent=moment.source.agent,
        session=moment.source.session_id,
        time=moment.time,
        place=locate(failed.cwd),
        failure=(failed.tool, failed.target, failed.output),
    )
    return take_hint(core.db, event)


def print_hint(number: int, moment: Moment, hint: str) -> None:
    failed, *later = moment.calls
    day = datetime.fromtimestamp(moment.time, UTC).date()
    print(f"## Hint {number}: session {moment.source.session_id[:8]}, {day}\n")
    print(f"Failed: {clip(failed.target or failed.tool, _LONGEST_OUTPUT)}")
    print(f"Output:\n{clip_middle(failed.output, _LONGEST_OUTPUT)}\n")
    print(f"Hint: {hint}\n\nWhat happened next, without the hint:")
    for call in later:
        print(f"- {call.tool} {clip(one_line(call.target), _LONGEST_LINE)} [{call.outcome}]")
        if call.tool in failures.SHELL_TOOLS or call.outcome == "error":
            print(f"    {clip_middle(one_line(call.output), _LONGEST_LINE)}")
    print("\nLabel (right or wrong):\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="a folder of transcripts")
    folder = parser.parse_args().history.absolute()

    hints = 0
    with scratch_home():
        core = Core.open(users_folder())
        moments = [moment for source in history.collect([folder]) for moment in moments_in(source)]
        for moment in sorted(moments, key=lambda moment: (moment.time, not moment.calls)):
            if not moment.calls:
                read(core.db, moment.source.path)
                update_patterns(core, also_open=True)
            elif hint := hint_at(core, moment):
                hints += 1
                print_hint(hints, moment, hint)
    failed = sum(bool(moment.calls) for moment in moments)
    print(f"{hints} hints at {failed} failed calls in {len(moments) - failed} sessions")
    return 0


if __name__ == "__main__":
    sys.exit(main())
