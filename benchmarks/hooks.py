"""Times each hook, run as hooks.json runs it, in turn with a bare `python -I -S -c pass`.

The store holds 500 sessions and 5,000 memories. The worker is left to finish between runs, so every hook
that starts one pays for that each time. Exits 1 above 3.0 times the bare interpreter, or above 20 MB.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from scratch import ROOT, scratch_env

sys.path.insert(0, str(ROOT))

from engram_core import locks
from engram_core.model import Memory
from engram_core.store import changelog, database, memories
from tests.support.transcript import Transcript

MOST_RATIO, MOST_MEGABYTES = 3.0, 20
BARE = [sys.executable, "-I", "-S", "-c", "pass"]
HOOKS = json.loads((ROOT / "hooks/hooks.json").read_text("utf-8"))["hooks"]
FAILURE = (
    "Exit code 1\n" + "tests/test_part.py::test_it PASSED\n" * 200 + "E   ImportError: No module named 'jwt'"
)
OWN_FIELDS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Carry on. " * 50},
    "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "pytest -v"}, "error": FAILURE},
}
MUST_PRINT = {"SessionStart": b"- status:", "PostToolUseFailure": b"uv sync"}
# A child's peak starts at its parent's, so a small process in between does the measuring.
PEAK = (
    "import os, sys; _, _, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
    " print(usage.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10), file=sys.stderr)"
)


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


def run_alone(command: list[str], stdin: bytes) -> tuple[float, subprocess.CompletedProcess[bytes]]:
    os.close(locks.take_turn_after_workers())
    start = time.perf_counter()
    run = subprocess.run(command, input=stdin, capture_output=True, check=True)
    return time.perf_counter() - start, run


def measure(event: str, session: Transcript, runs: int) -> tuple[float, float, float]:
    """The hook's and the bare interpreter's median seconds, and the hook's peak megabytes."""
    command = ["/bin/sh", "-c", HOOKS[event][0]["hooks"][0]["command"]]

    def run_hook(*wrapper: str) -> tuple[float, subprocess.CompletedProcess[bytes]]:
        # A hint is given once in a session, so each is asked for by a new one.
        session_id = str(uuid.uuid4()) if event == "PostToolUseFailure" else session.id
        where = {"session_id": session_id, "transcript_path": str(session.path), "cwd": str(session.cwd)}
        payload = {"hook_event_name": event, **where, **OWN_FIELDS.get(event, {})}
        seconds, run = run_alone([*wrapper, *command], json.dumps(payload).encode())
        if MUST_PRINT.get(event, b"") not in run.stdout:
            sys.exit(f"the {event} hook did not do its job, so its time would mean nothing")
        return seconds, run

    run_hook()
    pairs = [(run_alone(BARE, b"")[0], run_hook()[0]) for _ in range(runs)]
    bare, hook = map(statistics.median, zip(*pairs, strict=True))
    return hook, bare, float(run_hook(*BARE[:-1], PEAK)[1].stderr)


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
            hook, bare, peak = measure(event, session, runs)
            print(
                f"{event:<20}{hook * 1000:>6.1f} ms{bare * 1000:>6.1f} ms{hook / bare:>6.2f}×{peak:>6.1f} MB"
            )
            missed |= hook / bare > MOST_RATIO or peak > MOST_MEGABYTES
        os.close(locks.take_turn_after_workers())
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
