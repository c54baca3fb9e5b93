"""Times each hook as `hooks.json` runs it: on a full store, on an empty one, and beside engrim's.

The worker is left to finish between runs, so every hook that starts one pays for that each time.
"""

import os
import random
import uuid
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import big_store
import copies
import peer
from measure import Measure
from scratch import new_repository, run_engram
from timing import Process, bare, hook_command, medians

from tests.support.transcript import Transcript

MEMORIES = 100_000
CUES = 5000
SESSIONS = 5000
OPEN_TRANSCRIPT_BYTES = 100e6

MOST_AGAINST_BARE = 3
MOST_AGAINST_EMPTY = 1.15
MOST_AGAINST_PEER = 0.6
MOST_MEGABYTES = 20

_SECONDS_BETWEEN_SESSIONS = 3 * 3600
_FAILURE = (
    "Exit code 1\n" + "tests/test_a.py::test_it PASSED\n" * 200 + "E   ImportError: No module named 'jwt'"
)
_INSTRUCTION_LINES = 60
_CUED_TEXT = "The ledger is append-only"
_PROMPT = "Why does the cache test time out after the migration? See src/cache/client.py and the retry log."
_COMMAND = "cd web && npm run lint && uv run pytest tests/cache/test_client.py -q | tail -20 && git status"


class Case(NamedTuple):
    """An event, with what its payload adds and what the hook must answer."""

    event: str
    fields: dict[str, object]
    detail: str = ""
    must_print: str = ""
    is_told_once: bool = False  # so each run is in a new session

    @property
    def name(self) -> str:
        return f"{self.event} ({self.detail})" if self.detail else self.event


def _call(tool: str, **tool_input: str) -> dict[str, object]:
    return {"tool_name": tool, "tool_input": tool_input}


_STOP = Case("Stop", {})
_UNCUED_CALL = Case("PreToolUse", _call("Bash", command=_COMMAND), "no cues")
CASES = (
    Case("SessionStart", {"source": "startup"}, must_print="- status:"),
    Case("UserPromptSubmit", {"prompt": _PROMPT}),
    Case("UserPromptSubmit", {"prompt": f"{_PROMPT} Then add refunds."}, "delivers", _CUED_TEXT, True),
    Case("PreToolUse", _call("Bash", command=_COMMAND), "no match"),
    Case("PreToolUse", _call("Read", file_path="src/billing/ledger.py"), "delivers", _CUED_TEXT, True),
    Case("SubagentStart", {"agent_id": "a1"}, must_print="prefs:", is_told_once=True),
    Case("PostToolUseFailure", _call("Bash", command="pytest -v") | {"error": _FAILURE}, "", "uv sync", True),
    _STOP,
    Case("PreCompact", {}),
    Case("SessionEnd", {}),
)


def measure(source: Path, engrim: Path | None, runs: int, scale: float) -> Iterator[Measure]:
    folder = new_repository(Path.home() / "shop")
    long = Transcript(Path.home() / "open", folder).user("Work on the cache")
    short = Transcript(Path.home() / "open", folder).user("Work on the cache")
    copies.write_one_transcript(source, long.path, OPEN_TRANSCRIPT_BYTES * scale)
    memories = round(MEMORIES * scale)

    with chdir(folder):
        _add_sessions(folder, round(SESSIONS * scale))
        _add_instructions(folder)
        big_store.add_memories(folder, memories, cued=round(CUES * scale))
        run_engram("add", _CUED_TEXT, "--cue", "file:src/billing/*.py", "--cue", "refund")
        # Both tools read the long transcript once before they are timed.
        _hook(_STOP, long, hook_command("Stop"), {}).seconds()
        if engrim:
            peer.fill_store(engrim, folder, big_store.texts(memories))
            _hook(_STOP, long, peer.command(engrim, "Stop"), peer.variables()).seconds()
        for case in CASES:
            yield from _measure_case(case, long, short, engrim, runs)
    yield _measure_uncued_project(runs)


def _add_sessions(folder: Path, count: int) -> None:
    history = Path.home() / "history"
    for number in range(count):
        transcript = Transcript(history, folder, age=(count - number) * _SECONDS_BETWEEN_SESSIONS)
        transcript.user(f"Work on part {number}").edit(f"part{number}.py").run("pytest", _FAILURE)
        transcript.run("uv sync").run("pytest").assistant("Done.")
    run_engram("ingest", history)
    run_engram("patterns")


def _add_instructions(folder: Path) -> None:
    """A brief is compared with these, and they are in the memories' words."""
    chance = random.Random(4)
    lines = [f"- {big_store.prose(chance, 12)}.\n" for _ in range(_INSTRUCTION_LINES)]
    (folder / "CLAUDE.md").write_text("".join(lines))


def _measure_case(
    case: Case, long: Transcript, short: Transcript, engrim: Path | None, runs: int
) -> Iterator[Measure]:
    empty_store = {
        "ENGRAM_HOME": str(Path.home() / "empty"),
        "ENGRAM_WIKI_DIR": str(Path.home() / "empty-wiki"),
    }
    command = hook_command(case.event)
    processes = {"full": _hook(case, long, command, {}, case.must_print), "bare": bare()}
    # An empty store has no cues, so it would start no Python for a tool call, and deliver nothing.
    if not case.detail:
        processes["empty"] = _hook(case, short, command, empty_store)
        if engrim and case.event in peer.HOOKS:
            processes["peer"] = _hook(case, long, peer.command(engrim, case.event), peer.variables())
    seconds = dict(zip(processes, medians(runs, *processes.values()), strict=True))

    ours = seconds["full"]
    yield _against_bare(case, ours, seconds["bare"])
    if "empty" in seconds:
        yield Measure(
            f"{case.name}, against an empty store", ours / seconds["empty"], "×", MOST_AGAINST_EMPTY
        )
    if "peer" in seconds:
        detail = f"{seconds['peer'] * 1000:.0f} ms"
        yield Measure(f"{case.name}, against engrim", ours / seconds["peer"], "×", MOST_AGAINST_PEER, detail)
    yield Measure(f"{case.name}, peak memory", processes["full"].peak_megabytes(), " MB", MOST_MEGABYTES)


def _measure_uncued_project(runs: int) -> Measure:
    """The store is the full one, whose cues are all another project's."""
    folder = new_repository(Path.home() / "blog")
    session = Transcript(Path.home() / "open", folder)
    hook = _hook(_UNCUED_CALL, session, hook_command(_UNCUED_CALL.event), {})
    with chdir(folder):
        return _against_bare(_UNCUED_CALL, *medians(runs, hook, bare()))


def _against_bare(case: Case, ours: float, bare_seconds: float) -> Measure:
    detail = f"{ours * 1000:.1f} ms, {bare_seconds * 1000:.1f} ms"
    return Measure(f"{case.name}, against bare Python", ours / bare_seconds, "×", MOST_AGAINST_BARE, detail)


def _hook(
    case: Case, session: Transcript, command: list[str], variables: dict[str, str], must_print: str = ""
) -> Process:
    def payload() -> object:
        if case.event == "Stop":
            session.user("Carry on with it").assistant("Done.")
        return {
            "hook_event_name": case.event,
            "session_id": _new_session(session) if case.is_told_once else session.id,
            "transcript_path": str(session.path),
            "cwd": str(session.cwd),
            **case.fields,
        }

    return Process(command, payload, must_print, {**os.environ, **variables})


def _new_session(beside: Transcript) -> str:
    """Starts one as the agent would, and returns its id."""
    session_id = str(uuid.uuid4())
    payload = {"hook_event_name": "SessionStart", "session_id": session_id, "cwd": str(beside.cwd)}
    Process(hook_command("SessionStart"), lambda: payload).seconds()
    return session_id
