"""The commands that test, build and check a project, its hot files, unusual tool use and streaks of days."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from engram_core.model.pattern import Pattern, PatternKind, Tally
from engram_core.store import sightings
from engram_core.store.connection import Connection
from engram_core.text import shell
from engram_core.text.strings import fingerprint

_LAUNCHER = (
    r"(?:(?:uv|poetry|pipenv|pdm|hatch) run (?:--?\S+ )*|(?:bundle|pnpm|yarn) (?:exec )?|npx |bunx |uvx "
    r"|(?:mise|asdf) exec (?:-- )?)?"
    r"(?:\S*python[\d.]* -m )?(?:\S*/)?"
)
_RUNNER = (
    r"(?:npm|pnpm|yarn|bun|deno|make|just|task|mise|cargo|go|swift|dotnet|mix|rake|rails|gradlew?|mvnw?|bazel"
    r"|zig|flutter|dart|stack|cabal|sbt|nx|turbo|next|vite|docker(?: compose)?|\S*python[\d.]* manage\.py)"
    r" (?:run |task )?"
)
_PURPOSES = {
    "Tests run with": rf"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright test"
    rf"|(?:run[_-])?tests?(?:\.sh)(?=\s|$)|(?<=/)test|{_RUNNER}(?:test|spec|nextest)[\w:-]*",
    "Built with": rf"cmake --build|ninja|xcodebuild|webpack|build\.sh|make$"
    rf"|{_RUNNER}(?:build|compile|package)[\w:-]*",
    "Linted with": r"ruff(?: check)?(?! format)|flake8|pylint|eslint|biome (?:check|lint)|rubocop|shellcheck"
    rf"|golangci-lint run|pre-commit run|{_RUNNER}(?:lint|clippy|vet)[\w:-]*",
    "Formatted with": r"ruff format|black|prettier|gofmt|rustfmt|clang-format|biome format"
    rf"|{_RUNNER}(?:fmt|format)[\w:-]*",
    "Type-checked with": rf"mypy|pyright|ty check|tsc|{_RUNNER}type-?check",
}
_COMMANDS = {label: re.compile(rf"{_LAUNCHER}(?:{tools})(?=\s|$)") for label, tools in _PURPOSES.items()}
# These change with everything, which is no news.
_BOOKKEEPING = re.compile(
    r"(?i)(?:^|/)(?:change(?:s|log)|history|news)(?:\.(?:md|rst|txt))?$|[.-]lock(?:\.\w+)?$|go\.sum$"
)
# The agent's own housekeeping, which varies with its version and not with the project.
_HOUSEKEEPING = re.compile(r"Todo|Task|Agent|ToolSearch|Skill|MultiEdit|LS$|Kill|BashOutput|.*PlanMode")
_UNUSUAL = 4  # times the share of calls that a tool has elsewhere
_LEAST_STREAK = 3


def command_keys(command: str) -> Iterator[str]:
    """For each part with a known purpose: the command itself, and the command with its arguments."""
    for _, piece in shell.pieces(shell.essence(command)):
        text = " ".join(shell.words(piece))
        for label, pattern in _COMMANDS.items():
            if (found := pattern.match(text)) and not text.endswith(("--help", "--version")):
                yield from (f"{label}\n{found[0]}\n{whole}" for whole in ("", text))


def only_checks(piece: str) -> bool:
    """Running tests mends nothing."""
    return any(key.startswith(("Tests", "Type")) for key in command_keys(piece))


def habits(db: Connection, project: str) -> Iterator[Pattern]:
    yield from _commands(db, project)
    yield from _hot_files(db, project)
    yield from _unusual_tools(db, project)
    yield from _streak(db, project)


def _pattern(db: Connection, project: str, kind: PatternKind, tally: Tally, title: str) -> Pattern:
    seen = sightings.where_seen(db, project, tally.kind, [tally.key])
    return Pattern(project, kind, fingerprint(tally.key), title, *seen, source=tally.key)


def _commands(db: Connection, project: str) -> Iterator[Pattern]:
    repeated = sightings.most_sessions(db, project, "command", 200)
    for label in _COMMANDS:
        heads = [tally for tally in repeated if tally.key.startswith(label) and tally.key.endswith("\n")]
        for head in heads[:2]:
            if head.sessions * 2 < heads[0].sessions:
                break
            forms = (tally for tally in repeated if tally.key.startswith(head.key) and tally != head)
            usual = next((form for form in forms if form.sessions * 2 > head.sessions), head)
            command = usual.key.rstrip("\n").rpartition("\n")[2]
            pattern = _pattern(db, project, "command", usual, f"{label} {command}")
            yield replace(pattern, key=fingerprint(head.key), subject=command)  # it outlasts the arguments


def _hot_files(db: Connection, project: str) -> Iterator[Pattern]:
    """Changed in four sessions or more, and twice as often as the average file."""
    average = sightings.average_sessions(db, project, "file")
    busiest = sightings.most_sessions(db, project, "file", 10)
    hot = [t for t in busiest if t.sessions >= max(4, 2 * average) and not _BOOKKEEPING.search(t.key)]
    editing = sightings.tally(db, project, "editing", "").sessions
    aside = ", sweeping ones aside" if sightings.tally(db, project, "sweeping", "").sessions else ""
    for tally in hot[:3]:
        pattern = _pattern(db, project, "hot-file", tally, f"{tally.key} changes often")
        yield replace(pattern, files=[tally.key], out_of=editing, subject=aside)


def _unusual_tools(db: Connection, project: str) -> Iterator[Pattern]:
    """At most one in each direction, against the user's other projects."""
    here, elsewhere = sightings.tool_use(db, project)
    calls_here, calls_elsewhere = (sum(t.times for t in side.values()) for side in (here, elsewhere))
    if min(calls_here, calls_elsewhere) < 50:
        return
    for word, heavy, heavy_calls, light, light_calls in (
        ("more", here, calls_here, elsewhere, calls_elsewhere),
        ("less", elsewhere, calls_elsewhere, here, calls_here),
    ):
        for tool, tally in sorted(heavy.items(), key=lambda item: -item[1].times):
            expected = tally.times / heavy_calls * light_calls
            actual = light[tool].times if tool in light else 0
            is_habit = tally.sessions >= 3 and tally.times >= 20 and not _HOUSEKEEPING.match(tool)
            # Absence says little: the tool may not be installed here.
            is_comparable = word == "more" or (actual and light[tool].sessions >= 3)
            if is_habit and is_comparable and expected >= 10 and actual * _UNUSUAL <= expected:
                own, others = here[tool].times, elsewhere[tool].times if tool in elsewhere else 0
                shares = (
                    f"{own / calls_here:.0%} of tool calls here, {others / calls_elsewhere:.0%} elsewhere"
                )
                pattern = _pattern(db, project, "tool-use", here[tool], f"{tool} is used far {word} here")
                yield replace(pattern, subject=shares)
                break


def _streak(db: Connection, project: str) -> Iterator[Pattern]:
    """The latest run of days with a session on each."""
    run: list[date] = []
    for day in map(date.fromisoformat, sightings.keys_descending(db, project, "day")):
        if run and run[-1] - day != timedelta(days=1):
            if len(run) >= _LEAST_STREAK:
                break
            run = []
        run.append(day)
    if len(run) >= _LEAST_STREAK:
        seen = sightings.seen_between(db, project, "day", run[-1].isoformat(), run[0].isoformat())
        yield Pattern(
            project, "streak", "streak", f"{len(run)} days in a row", *seen, source=f"{run[-1]} {run[0]}"
        )
