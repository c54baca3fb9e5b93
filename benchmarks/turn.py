"""Measures what an ordinary Claude Code turn costs, in bare interpreter starts. Exits 1 on a missed Must.

A turn is its UserPromptSubmit and Stop hooks as `hooks.json` runs them, with the worker that they detach, in
processor time. It has four tool calls, whose own hooks are shown apart, and no digest is due.

Engram is laid out as a plugin is: the hooks run on the base
interpreter, and the dependencies are in an environment under the plugin's data folder.
"""

import argparse
import json
import os
import statistics
import sys
import venv
from collections.abc import Iterator
from pathlib import Path

from measure import Measure, report
from process_tree import usage_of
from scratch import ROOT, new_repository, run_engram, scratch_home
from stopping_agents import LinkedTranscript
from timing import hook_command

from engram_core.setup import environment

MOST_BARE_STARTS = 20

_WARM_UP_TURNS = 2
_BARE_STARTS_A_TURN = 5
_BASE_PYTHON = os.path.realpath(sys.executable)
_TITLE_BY_PART = {
    "prompt": "  its prompt",
    "stop": "  its stop, with the worker",
    "tool calls": "The hooks of its four tool calls",
}
_SOURCE = "def refund(order, amount):\n    return ledger.append(order.id, -amount)\n" * 60
_ANSWER = (
    "Refunds now go through the ledger. `refund` in `src/billing/ledger.py` appends an entry with the"
    " order's key, so a retry adds nothing.\n\nThe 14 tests pass. Next I would check the webhook, which"
    " still writes to the old table."
)


def install(plugin_data: Path) -> None:
    """Makes the environment that a first session would build, with this one's packages."""
    environment.use_runtime_dir(str(plugin_data))
    del os.environ["ENGRAM_PYTHON"]
    folder = Path(environment.environment_dir())
    folder.mkdir(parents=True)
    (folder / "lib").symlink_to(Path(sys.prefix, "lib"))
    venv.create(folder, symlinks=True)
    (folder / "ready").touch()
    (plugin_data / "python").write_text(f"{_BASE_PYTHON}\n")


class Session:
    def __init__(self, home: Path) -> None:
        self._folder = new_repository(home / "shop")
        self._transcript = LinkedTranscript(home / ".claude/projects/shop", self._folder)
        self._turns = 0
        self._fire("SessionStart", source="startup")

    def turn(self) -> dict[str, float]:
        """Plays one turn, and returns the seconds that each kind of hook took."""
        self._turns += 1
        prompt = f"Make refund {self._turns} go through the ledger, so that a retry cannot pay twice."
        file = f"{self._folder}/src/billing/ledger.py"
        calls = [
            ("Read", {"file_path": file}, _SOURCE),
            (
                "Bash",
                {"command": "git status --short && grep -rn refund src | head"},
                "src/billing/ledger.py",
            ),
            ("Edit", {"file_path": file, "old_string": "amount", "new_string": "cents"}, "Updated."),
            ("Bash", {"command": "uv run pytest tests/billing -q 2>&1 | tail -5"}, "14 passed in 0.31s"),
        ]
        seconds = {"prompt": self._fire("UserPromptSubmit", prompt=prompt), "tool calls": 0.0}
        self._transcript.user(prompt)
        for tool, given, result in calls:
            seconds["tool calls"] += self._fire("PreToolUse", tool_name=tool, tool_input=given)
            self._transcript.tool(tool, given, result)
        self._transcript.assistant(_ANSWER)
        seconds["stop"] = self._fire("Stop", last_assistant_message=_ANSWER)
        return seconds

    def check_the_draft(self) -> None:
        brief = run_engram("brief", "--project", self._folder)
        if f"refund {self._turns} " not in brief:
            sys.exit(f"The last turn is not in the brief, so its time would mean nothing:\n{brief}")

    def _fire(self, event: str, **fields: object) -> float:
        payload = {
            "hook_event_name": event,
            "session_id": self._transcript.id,
            "transcript_path": str(self._transcript.path),
            "cwd": str(self._folder),
            **fields,
        }
        return usage_of(hook_command(event), json.dumps(payload)).seconds


def measure(home: Path, runs: int) -> Iterator[Measure]:
    install(home / "plugin-data")
    session = Session(home)
    for _ in range(_WARM_UP_TURNS):
        session.turn()
    turns = []
    bare_starts = []
    for _ in range(runs):  # in turn, so that a busy machine slows both alike
        turns.append(session.turn())
        for _ in range(_BARE_STARTS_A_TURN):
            bare_starts.append(usage_of([_BASE_PYTHON, "-I", "-S", "-c", "pass"]).seconds)
    session.check_the_draft()

    bare = statistics.median(bare_starts)
    whole = statistics.median(turn["prompt"] + turn["stop"] for turn in turns)
    detail = f"{whole * 1000:.0f} ms, {bare * 1000:.1f} ms"
    yield Measure(
        "A Claude Code turn, against a bare interpreter", whole / bare, "×", MOST_BARE_STARTS, detail
    )
    for part, title in _TITLE_BY_PART.items():
        yield Measure(title, statistics.median(turn[part] for turn in turns) / bare, "×")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15, help="turns that are measured (default: 15)")
    given = parser.parse_args()
    variables = {
        "CLAUDE_PLUGIN_ROOT": str(ROOT),
        "CLAUDE_PID": str(os.getpid()),
        "CLAUDECODE": "1",
        "ENGRAM_DIGEST_EVERY": str(_WARM_UP_TURNS + given.runs + 1),
    }
    with scratch_home(**variables) as home:
        return int(report(measure(home, given.runs)))


if __name__ == "__main__":
    sys.exit(main())
