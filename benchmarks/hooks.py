"""Times each hook, run as hooks.json runs it, in turn with a bare `python -I -S -c pass`.

The store holds 500 sessions and 5,000 memories. The worker is left to finish between runs, so every hook
that starts one pays for that each time. Exits 1 above 3.0 times the bare interpreter, or above 20 MB.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from scratch import ROOT, scratch_env

sys.path.insert(0, str(ROOT))

from timing import HOOKS, Process, bare, hook_command, medians

from engram_core.model import Memory
from engram_core.store import changelog, database, memories
from tests.support.transcript import Transcript

MOST_RATIO, MOST_MEGABYTES = 3.0, 20
FAILURE = (
    "Exit code 1\n" + "tests/test_part.py::test_it PASSED\n" * 200 + "E   ImportError: No module named 'jwt'"
)
OWN_FIELDS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Carry on. " * 50},
    "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "pytest -v"}, "error": FAILURE},
}
MUST_PRINT = {"SessionStart": "- status:", "PostToolUseFailure": "uv sync"}


def fill_store(home: Path) -> Transcript:
    repository = home / "shop"
    subprocess.run(["git", "init", "-q", repository], check=True)
    for number in range(500):
        transcript = Transcript(home / ".claude/projects/shop", repository, age=(500 - number) * 3600)
        transcript.user(f"Work on part {number}").edit(f"part{number}.py").run("pytest", FAILURE)
        transcript.run("uv sync").run("pytest").assistant("Done.")
    db = database.connect()
    with database.transaction(db):
        for number in range(5000):
            kind = "fact" if number % 50 else "preference"
            text = f"Something worth remembering, number {number}"
            memories.add(db, Memory(changelog.new_id(), kind, "", f"t{number}", text, "", "user", "", number))
    db.close()
    subprocess.run([ROOT / "scripts/engram", "ingest", "--all"], check=True, stdout=subprocess.DEVNULL)
    return transcript


def measure(event: str, session: Transcript, runs: int) -> tuple[float, float, float]:
    """The hook's and the bare interpreter's median seconds, and the hook's peak megabytes."""

    def payload() -> object:
        # A hint is given once in a session, so each is asked for by a new one.
        session_id = str(uuid.uuid4()) if event == "PostToolUseFailure" else session.id
        where = {"session_id": session_id, "transcript_path": str(session.path), "cwd": str(session.cwd)}
        return {"hook_event_name": event, **where, **OWN_FIELDS.get(event, {})}

    hook = Process(hook_command(event), payload, MUST_PRINT.get(event, ""))
    seconds, start = medians(runs, hook, bare())
    return seconds, start, hook.peak_megabytes()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="for each hook (default: 40)")
    runs, missed = parser.parse_args().runs, False
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    print(f"{'hook':<20}{'median':>9}{'bare':>9}{'ratio':>7}{'peak':>9}")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        os.environ.clear()
        os.environ.update(scratch_env(home), CLAUDE_PLUGIN_ROOT=str(ROOT), CLAUDE_PID=str(os.getpid()))
        session = fill_store(home)
        for event in HOOKS:
            hook, start, peak = measure(event, session, runs)
            times = f"{hook * 1000:>6.1f} ms{start * 1000:>6.1f} ms"
            print(f"{event:<20}{times}{hook / start:>6.2f}×{peak:>6.1f} MB")
            missed |= hook / start > MOST_RATIO or peak > MOST_MEGABYTES
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
