"""Times whole processes in turn, so that a busy machine slows all of them alike."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol
from unittest.mock import patch

from scratch import ROOT

from engram_core.data_folder import users_folder
from engram_core.system import locks

HOOKS = json.loads((ROOT / "hooks/hooks.json").read_text("utf-8"))["hooks"]
_BARE_PYTHON = (sys.executable, "-I", "-S", "-c")
# A child's peak starts at its parent's, so a small process in between does the measuring.
_PRINT_PEAK = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, _, usage = os.wait4(child, 0)
per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(usage.ru_maxrss / per_megabyte, file=sys.stderr)
"""


class Timed(Protocol):
    def seconds(self) -> float: ...


class _Run(NamedTuple):
    seconds: float
    stderr: str


@dataclass
class Process:
    """A command that can be timed again and again."""

    command: Sequence[object]
    # Called before each run, outside its time. What it returns is sent to the process as JSON.
    prepare: Callable[[], object] = lambda: ""
    must_print: str = ""
    env: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    processor_seconds: float = 0  # of its last run, with its children's

    def seconds(self) -> float:
        """Runs it once, and returns how long that took."""
        return self._run().seconds

    def peak_megabytes(self) -> float:
        """Runs it once, and returns the most memory that it held."""
        run = self._run(wrapper=(*_BARE_PYTHON, _PRINT_PEAK))
        return float(run.stderr.splitlines()[-1])

    def _run(self, wrapper: Sequence[str] = ()) -> _Run:
        command = [*wrapper, *map(str, self.command)]
        stdin = json.dumps(self.prepare())
        used_before = _childrens_processor_seconds()
        start = time.perf_counter()
        run = subprocess.run(command, input=stdin, env=self.env, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        self.processor_seconds = _childrens_processor_seconds() - used_before

        if run.returncode:
            sys.exit(f"{self.command} failed: {run.stderr}")
        if self.must_print not in run.stdout:
            sys.exit(f"{self.command} did not print {self.must_print!r}, so its time would mean nothing")
        self._wait_for_workers()
        return _Run(seconds, run.stderr)

    def _wait_for_workers(self) -> None:
        """Keeps the next process from sharing the machine with a worker."""
        with patch.dict(os.environ, self.env):
            os.close(locks.take_turn_after_workers(users_folder()))


def _childrens_processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def bare() -> Process:
    """Returns an interpreter that does nothing."""
    return Process([*_BARE_PYTHON, "pass"])


def hook_command(event: str) -> list[str]:
    return ["/bin/sh", "-c", HOOKS[event][0]["hooks"][0]["command"]]


def medians(runs: int, *processes: Timed, warm_up: int = 1) -> list[float]:
    """Returns each process's median time in seconds.

    Each round starts with the next process, so that none always follows the same one.
    """
    times: list[list[float]] = [[] for _ in processes]
    for round_number in range(warm_up + runs):
        for step in range(len(processes)):
            index = (round_number + step) % len(processes)
            times[index].append(processes[index].seconds())
    return [statistics.median(each[warm_up:]) for each in times]
