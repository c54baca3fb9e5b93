"""Each hook as `hooks.json` runs it: on a full store, on an empty one, and beside engrim's.

The worker is left to finish between runs, so every hook that starts one pays for that each time.
"""

import os
import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path

import big_store
import copies
import peer
from measure import Measure
from scratch import ROOT
from timing import HOOKS, Process, bare, hook_command, medians

from tests.support.transcript import Transcript

MEMORIES, SESSIONS = 100_000, 5000
_FAILURE = (
    "Exit code 1\n" + "tests/test_a.py::test_it PASSED\n" * 200 + "E   ImportError: No module named 'jwt'"
)
_OWN_FIELDS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Why does the cache test time out after the migration?"},
    "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "pytest -v"}, "error": _FAILURE},
}
_MUST_PRINT = {"SessionStart": "- status:", "PostToolUseFailure": "uv sync"}


def _fill_store(folder: Path) -> None:
    for number in range(SESSIONS):
        transcript = Transcript(Path.home() / "history", folder, age=(SESSIONS - number) * 3 * 3600)
        transcript.user(f"Work on part {number}").edit(f"part{number}.py").run("pytest", _FAILURE)
        transcript.run("uv sync").run("pytest").assistant("Done.")
    for command in (["ingest", Path.home() / "history"], ["patterns"]):
        subprocess.run([ROOT / "scripts/engram", *command], cwd=folder, check=True, capture_output=True)
    big_store.add_memories(str(folder), MEMORIES)


def _hook(
    event: str, session: Transcript, command: list[str], env: dict[str, str], prints: str = ""
) -> Process:
    def payload() -> object:
        if event == "Stop":
            session.user("Carry on with it").assistant("Done.")
        # A hint is given once in a session, so each is asked for by a new one.
        session_id = str(uuid.uuid4()) if event == "PostToolUseFailure" else session.id
        where = {"session_id": session_id, "transcript_path": str(session.path), "cwd": str(session.cwd)}
        return {"hook_event_name": event, **where, **_OWN_FIELDS.get(event, {})}

    return Process(command, payload, prints, {**os.environ, **env})


def measure(source: Path, engrim: Path, runs: int) -> Iterator[Measure]:
    subprocess.run(["git", "init", "-q", folder := Path.home() / "shop"], check=True)
    os.chdir(folder)
    long, short = (Transcript(Path.home() / "open", folder).user("Work on the cache") for _ in range(2))
    copies.write_one_transcript(source, long.path, 100e6)
    _fill_store(folder)
    theirs = peer.fill_store(engrim, folder, big_store.texts(MEMORIES))
    empty = {"ENGRAM_HOME": str(Path.home() / "empty"), "ENGRAM_WIKI_DIR": str(Path.home() / "empty-wiki")}
    _hook("Stop", long, hook_command("Stop"), {}).seconds()
    _hook("Stop", long, peer.command(engrim, "Stop"), theirs).seconds()  # both have read the transcript
    for event in HOOKS:
        ours = _hook(event, long, hook_command(event), {}, _MUST_PRINT.get(event, ""))
        others = [bare(), _hook(event, short, hook_command(event), empty)]
        if event in peer.HOOKS:
            others.append(_hook(event, long, peer.command(engrim, event), theirs))
        seconds, start, on_empty, *of_peer = medians(runs, ours, *others)
        times = f"{seconds * 1000:.1f} ms, {start * 1000:.1f} ms"
        yield Measure(f"{event}, against the bare interpreter", seconds / start, "×", 3, times)
        yield Measure(f"{event}, against an empty store", seconds / on_empty, "×", 1.15)
        for other in of_peer:
            yield Measure(f"{event}, against engrim", seconds / other, "×", 0.6, f"{other * 1000:.0f} ms")
        yield Measure(f"{event}, peak memory", ours.peak_megabytes(), " MB", 20)
