"""Times each hook as `hooks.json` runs it: on a full store, on an empty one, and beside engrim's.

The worker is left to finish between runs, so every hook that starts one pays for that each time.
"""

import os
import uuid
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import big_store
import copies
import peer
from measure import Measure
from scratch import new_repository, run_engram
from timing import HOOKS, Process, bare, hook_command, medians

from tests.support.transcript import Transcript

MEMORIES = 100_000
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
_OWN_FIELDS: dict[str, dict[str, object]] = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Why does the cache test time out after the migration?"},
    "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "pytest -v"}, "error": _FAILURE},
}
_MUST_PRINT = {"SessionStart": "- status:", "PostToolUseFailure": "uv sync"}


def measure(source: Path, engrim: Path | None, runs: int, scale: float) -> Iterator[Measure]:
    folder = new_repository(Path.home() / "shop")
    long = Transcript(Path.home() / "open", folder).user("Work on the cache")
    short = Transcript(Path.home() / "open", folder).user("Work on the cache")
    copies.write_one_transcript(source, long.path, OPEN_TRANSCRIPT_BYTES * scale)
    memories = round(MEMORIES * scale)

    with chdir(folder):
        _add_sessions(folder, round(SESSIONS * scale))
        big_store.add_memories(folder, memories)
        # Both tools read the long transcript once before they are timed.
        _hook("Stop", long, hook_command("Stop"), {}).seconds()
        if engrim:
            peer.fill_store(engrim, folder, big_store.texts(memories))
            _hook("Stop", long, peer.command(engrim, "Stop"), peer.variables()).seconds()
        for event in HOOKS:
            yield from _measure_event(event, long, short, engrim, runs)


def _add_sessions(folder: Path, count: int) -> None:
    history = Path.home() / "history"
    for number in range(count):
        transcript = Transcript(history, folder, age=(count - number) * _SECONDS_BETWEEN_SESSIONS)
        transcript.user(f"Work on part {number}").edit(f"part{number}.py").run("pytest", _FAILURE)
        transcript.run("uv sync").run("pytest").assistant("Done.")
    run_engram("ingest", history)
    run_engram("patterns")


def _measure_event(
    event: str, long: Transcript, short: Transcript, engrim: Path | None, runs: int
) -> Iterator[Measure]:
    empty_store = {
        "ENGRAM_HOME": str(Path.home() / "empty"),
        "ENGRAM_WIKI_DIR": str(Path.home() / "empty-wiki"),
    }
    processes = {
        "full": _hook(event, long, hook_command(event), {}, _MUST_PRINT.get(event, "")),
        "bare": bare(),
        "empty": _hook(event, short, hook_command(event), empty_store),
    }
    if engrim and event in peer.HOOKS:
        processes["peer"] = _hook(event, long, peer.command(engrim, event), peer.variables())
    seconds = dict(zip(processes, medians(runs, *processes.values()), strict=True))

    ours = seconds["full"]
    detail = f"{ours * 1000:.1f} ms, {seconds['bare'] * 1000:.1f} ms"
    name = f"{event}, against the bare interpreter"
    yield Measure(name, ours / seconds["bare"], "×", MOST_AGAINST_BARE, detail)
    yield Measure(f"{event}, against an empty store", ours / seconds["empty"], "×", MOST_AGAINST_EMPTY)
    if "peer" in seconds:
        detail = f"{seconds['peer'] * 1000:.0f} ms"
        yield Measure(f"{event}, against engrim", ours / seconds["peer"], "×", MOST_AGAINST_PEER, detail)
    yield Measure(f"{event}, peak memory", processes["full"].peak_megabytes(), " MB", MOST_MEGABYTES)


def _hook(
    event: str, session: Transcript, command: list[str], variables: dict[str, str], must_print: str = ""
) -> Process:
    def payload() -> object:
        if event == "Stop":
            session.user("Carry on with it").assistant("Done.")
        # A hint is given once in a session, so each is asked for by a new one.
        session_id = str(uuid.uuid4()) if event == "PostToolUseFailure" else session.id
        return {
            "hook_event_name": event,
            "session_id": session_id,
            "transcript_path": str(session.path),
            "cwd": str(session.cwd),
            **_OWN_FIELDS.get(event, {}),
        }

    return Process(command, payload, must_print, {**os.environ, **variables})
