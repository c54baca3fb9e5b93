"""Detects a project's habits: its hot files, unusual tool use and streaks of days.

They change nothing that anyone does, so they are all folded.
"""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta

from engram_core.model.pattern import Pattern, PatternKind, Tally
from engram_core.patterns.coedit_worth import CHANGELOG_OR_LOCK_FILE
from engram_core.store import sightings, tallies
from engram_core.store.connection import Connection
from engram_core.text.regexes import regex
from engram_core.text.strings import fingerprint

_HOT_FILE_CANDIDATES = 10
_MOST_HOT_FILES = 3
_LEAST_HOT_SESSIONS = 4

# The use of these tools varies with the agent's version, not with the project.
_HOUSEKEEPING_TOOL = regex(r"Todo|Task|Agent|ToolSearch|Skill|MultiEdit|LS$|Kill|BashOutput|.*PlanMode")
_LEAST_CALLS_TO_COMPARE = 50  # of all tools, both here and elsewhere
_LEAST_TOOL_SESSIONS = 3
_LEAST_TOOL_CALLS = 20
_LEAST_EXPECTED_CALLS = 10
_UNUSUAL_RATIO = 4  # between a tool's shares of all calls on the two sides

_LEAST_STREAK_DAYS = 3


def detect(db: Connection, project: str) -> Iterator[Pattern]:
    yield from _hot_files(db, project)
    yield from _unusual_tools(db, project)
    yield from _latest_streak(db, project)


def _pattern_from(db: Connection, project: str, tally: Tally, kind: PatternKind, title: str) -> Pattern:
    seen = sightings.occurrences(db, project, tally.kind, [tally.key])
    return Pattern(
        project=project,
        kind=kind,
        key=fingerprint(tally.key),
        title=title,
        count=seen.sessions,
        first=seen.first,
        last=seen.last,
        sessions=seen.newest_sessions,
        source=tally.key,
        folded=True,
    )


def _hot_files(db: Connection, project: str) -> Iterator[Pattern]:
    """Yields the files that changed in several sessions, and twice as often as the average file."""
    least_sessions = max(_LEAST_HOT_SESSIONS, 2 * tallies.average_sessions(db, project, "file"))
    hot_files = [
        tally
        for tally in tallies.most_repeated(db, project, "file", _HOT_FILE_CANDIDATES)
        if tally.sessions >= least_sessions and not CHANGELOG_OR_LOCK_FILE.search(tally.key)
    ]
    editing_sessions = tallies.get(db, project, "editing").sessions
    sweeping_sessions = tallies.get(db, project, "sweeping").sessions
    for tally in hot_files[:_MOST_HOT_FILES]:
        pattern = _pattern_from(db, project, tally, "hot-file", title=f"{tally.key} changes often")
        pattern.files = [tally.key]
        pattern.out_of = editing_sessions
        if sweeping_sessions:
            pattern.subject = ", sweeping ones aside"
        yield pattern


class _ToolCalls:
    """One side of a comparison of tool use: this project, or all the others."""

    def __init__(self, by_tool: Mapping[str, Tally]) -> None:
        self.by_tool = by_tool
        self.total = sum(tally.times for tally in by_tool.values())

    def of(self, tool: str) -> Tally:
        return self.by_tool.get(tool, Tally("tool", tool, sessions=0, times=0))

    def share(self, tool: str) -> float:
        return self.of(tool).times / self.total


def _unusual_tools(db: Connection, project: str) -> Iterator[Pattern]:
    """Yields at most one tool that is used far more than in the user's other projects, and one far less."""
    tool_use = tallies.tool_use(db, project)
    here = _ToolCalls(tool_use.here)
    elsewhere = _ToolCalls(tool_use.elsewhere)
    if min(here.total, elsewhere.total) < _LEAST_CALLS_TO_COMPARE:
        return

    def pattern_for(tool: str, title: str) -> Pattern:
        pattern = _pattern_from(db, project, here.of(tool), "tool-use", title)
        pattern.subject = f"{here.share(tool):.0%} of tool calls here, {elsewhere.share(tool):.0%} elsewhere"
        return pattern

    used_more = _tools_used_far_more(here, than=elsewhere)
    if used_more:
        yield pattern_for(used_more[0], f"{used_more[0]} is used far more here")

    used_less = _tools_used_far_more(elsewhere, than=here)
    # That a tool is absent here says little, as it may not be installed.
    used_less = [tool for tool in used_less if here.of(tool).sessions >= _LEAST_TOOL_SESSIONS]
    if used_less:
        yield pattern_for(used_less[0], f"{used_less[0]} is used far less here")


def _tools_used_far_more(side: _ToolCalls, than: _ToolCalls) -> list[str]:
    """Returns the tools that have a far larger share of the calls on `side`, the most used first."""
    tools = []
    for tally in sorted(side.by_tool.values(), key=lambda tally: -tally.times):
        tool = tally.key
        is_habit = tally.sessions >= _LEAST_TOOL_SESSIONS and tally.times >= _LEAST_TOOL_CALLS
        if not is_habit or _HOUSEKEEPING_TOOL.match(tool):
            continue
        expected_calls = side.share(tool) * than.total  # on the other side, if it had the same share there
        if expected_calls >= _LEAST_EXPECTED_CALLS and than.of(tool).times * _UNUSUAL_RATIO <= expected_calls:
            tools.append(tool)
    return tools


def _latest_streak(db: Connection, project: str) -> Iterator[Pattern]:
    """Yields the latest long enough run of days with a session on each, if there is one."""
    days: list[date] = []  # newest first
    for key in tallies.keys_descending(db, project, "day"):
        day = date.fromisoformat(key)
        if days and days[-1] - day != timedelta(days=1):
            if len(days) >= _LEAST_STREAK_DAYS:
                break
            days = []
        days.append(day)
    if len(days) < _LEAST_STREAK_DAYS:
        return

    first_day = days[-1].isoformat()
    last_day = days[0].isoformat()
    seen = sightings.occurrences_between_days(db, project, first_day, last_day)
    yield Pattern(
        project=project,
        kind="streak",
        key="streak",
        title=f"{len(days)} days in a row",
        count=seen.sessions,
        first=seen.first,
        last=seen.last,
        sessions=seen.newest_sessions,
        source=f"{first_day} {last_day}",
        folded=True,
    )
