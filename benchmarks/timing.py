"""Times whole processes in turn, so that a busy machine slows all of them alike."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from unittest.mock import patch

from scratch import ROOT

from engram_core.data_folder import users_folder
from engram_core.system import locks

HOOKS = json.loads((ROOT / "hooks/hooks.json").read_text("utf-8"))["hooks"]
# A child's peak starts at its parent's, so a small process in between does the measuring.
_PEAK = (
    "import os, sys; _, _, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
    " print(usage.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10), file=sys.stderr)"
)


@dataclass
class Process:
    command: Sequence[object]
    stdin: Callable[[], object] = str  # called before each run, outside its time; it gives the JSON to send
    must_print: str = ""
    env: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    processor_seconds: float = 0  # of its last run, with its children's

    def _run(self, *wrapper: str) -> tuple[float, str]:
        command, stdin = [*wrapper, *map(str, self.command)], json.dumps(self.stdin())
        used, start = sum(os.times()[2:4]), time.perf_counter()
        run = subprocess.run(command, input=stdin, env=self.env, capture_output=True, text=True, check=True)
        seconds, self.processor_seconds = time.perf_counter() - start, sum(os.times()[2:4]) - used
        if self.must_print not in run.stdout:
            sys.exit(f"{self.command} did not print {self.must_print!r}, so its time would mean nothing")
        with patch.dict(os.environ, self.env):  # the next one must not share the machine with a worker
            os.close(locks.take_turn_after_workers(users_folder()))
        return seconds, run.stderr

    def seconds(self) -> float:
        return self._run()[0]

    def peak_megabytes(self) -> float:
        return float(self._run(*map(str, bare().command[:-1]), _PEAK)[1].splitlines()[-1])


def bare() -> Process:
    return Process([sys.executable, "-I", "-S", "-c", "pass"])


def hook_command(event: str) -> list[str]:
    return ["/bin/sh", "-c", HOOKS[event][0]["hooks"][0]["command"]]


def medians(runs: int, *processes: Process, warm_up: int = 1) -> list[float]:
    """In seconds. Each round starts with the next process, so that none always follows the same one."""
    times: list[list[float]] = [[] for _ in processes]
    for round_number in range(warm_up + runs):
        for step in range(len(processes)):
            place = (round_number + step) % len(processes)
            times[place].append(processes[place].seconds())
    return [statistics.median(each[warm_up:]) for each in times]
