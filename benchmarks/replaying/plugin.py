"""A copy of Engram in a scratch home, on a clock that the replay sets. It is driven as Claude Code would."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any, Self

from engram_core.data_folder import DataFolder
from engram_core.setup.workers import stop_workers
from engram_core.system import locks

_PARTS = ("engram_core", "hooks", "scripts", "templates")
_WORKER_DELAY = 2  # seconds; any sooner after a stop, and it waits for the transcript to grow

# Hooks run with `-I -S`, so only the copy's own code can set their clock. The time is a file's modification
# time, and a microsecond more at each reading.
_CLOCK = """

def _use_replays_clock():
    import itertools, os, time

    ticks = itertools.count()
    time.time = lambda: os.stat({file!r}).st_mtime + next(ticks) / 1e6


_use_replays_clock()
"""


class Plugin:
    """The worker is held back, except in `let_worker_finish`. So no result depends on a race with it."""

    def __init__(self, checkout: Path, scratch: Path, env: dict[str, str]) -> None:
        self._root = scratch / "plugin"
        self._clock = scratch / "clock"
        self._data = DataFolder(f"{env['CLAUDE_CONFIG_DIR']}/engram")
        self._env = env | {
            "CLAUDE_PLUGIN_ROOT": str(self._root),
            "CLAUDE_PLUGIN_DATA": str(scratch / "runtime"),
        }
        self._worker_lock: int | None = None
        self.now = 0.0

        for part in _PARTS:
            shutil.copytree(checkout / part, self._root / part)
        self._clock.touch()
        with (self._root / "engram_core/__init__.py").open("a", encoding="utf-8") as file:
            file.write(_CLOCK.format(file=str(self._clock)))
        self.hooks = json.loads((self._root / "hooks/hooks.json").read_text("utf-8"))["hooks"]

    def __enter__(self) -> Self:
        self._worker_lock = locks.take_turn_after_workers(self._data)
        return self

    def __exit__(self, *_: object) -> None:
        self._release_worker()
        stop_workers(self._data)

    def advance_to(self, time: float) -> None:
        self.now = max(self.now, time)
        os.utime(self._clock, (self.now, self.now))

    def let_worker_finish(self) -> None:
        self.advance_to(self.now + _WORKER_DELAY)
        self._release_worker()
        self._worker_lock = locks.take_turn_after_workers(self._data)

    def _release_worker(self) -> None:
        if self._worker_lock is not None:
            os.close(self._worker_lock)
            self._worker_lock = None

    def hooks_for(self, event: str, subject: str) -> list[dict[str, Any]]:
        groups = self.hooks.get(event, [])
        return [
            hook for group in groups if _matches(group.get("matcher"), subject) for hook in group["hooks"]
        ]

    def run_hook(self, hook: dict[str, Any], payload: str, project_folder: str) -> tuple[str, str]:
        """Returns what the hook tells the model, and what it tells the user."""
        client = {
            "CLAUDECODE": "1",
            "CLAUDE_PID": str(os.getpid()),
            "CLAUDE_CODE_SESSION_ATTENDED": "1",
            "CLAUDE_PROJECT_DIR": project_folder,
        }
        run = subprocess.run(
            [hook.get("shell", "sh"), "-c", hook["command"]],
            input=payload.encode(),
            cwd=project_folder,
            env=self._env | client,
            stdout=subprocess.PIPE,
            check=True,
        )
        printed = json.loads(run.stdout or "{}")
        context = printed.get("hookSpecificOutput", {}).get("additionalContext", "")
        return context, printed.get("systemMessage", "")

    def ask(self, *arguments: str, cwd: str) -> Any:
        """Returns a command's JSON, or None if this version has no such command."""
        command = ["sh", str(self._root / "scripts/engram"), *arguments, "--json"]
        run = subprocess.run(command, cwd=cwd, env=self._env, capture_output=True, encoding="utf-8")
        if run.returncode and "no such command" in run.stderr.lower():
            return None
        if not run.stdout:
            raise RuntimeError(f"engram {arguments[0]} failed: {run.stderr}")
        return json.loads(run.stdout)


def _matches(matcher: str | None, subject: str) -> bool:
    """As in Claude Code, a list of plain names matches exactly, and anything else is a regular expression."""
    if matcher in (None, "", "*"):
        return True
    if re.fullmatch(r"[\w|]+", matcher):
        return subject in matcher.split("|")
    return bool(re.search(matcher, subject))
