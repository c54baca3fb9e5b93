"""Compares a stop in a long session with one in a short session, for each agent. Exits 1 on a missed Must.

A stop is the real hook command with the worker that it detaches, in processor time. Each session has a store
of its own, and grows by one turn before each stop.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import Measure, report
from process_tree import Usage, usage_of
from scratch import ROOT, new_repository, run_engram, scratch_env
from stopping_agents import AGENTS, Agent

SHORT_TURNS = 10
MOST_AGAINST_SHORT = 1.5
MOST_MEGABYTES = 150

_LINES_IN_A_FILE = 480  # with which a turn takes about 30 KB
_TURNS_BETWEEN_FAILURES = 5
_TURNS_BETWEEN_SECRETS = 200
_TURNS_BETWEEN_SUBAGENTS = 40
_WORDS = (
    "cache", "ledger", "refund", "invoice", "retry", "token", "session", "queue", "worker", "index", "schema",
    "client", "timeout", "order", "price", "migration", "handler", "payload", "cursor", "account", "report",
)  # fmt: skip


class Session:
    """One agent's session, in a home of its own."""

    def __init__(self, agent: Agent, home: Path, turns: int, given: argparse.Namespace) -> None:
        self._agent = agent
        self._chance = random.Random(1)
        self._turns = 0
        self._env = scratch_env(home) | {"CLAUDE_PLUGIN_ROOT": str(ROOT), "CLAUDE_PID": str(os.getpid())}
        self._folder = new_repository(home / "shop")
        if given.keep_conversation:
            run_engram("config", "set", "keep_conversation", "true", env=self._env)
        if given.exclude:
            run_engram("exclude", new_repository(home / "private"), env=self._env)
        self._writer = agent.new_session(home, self._folder)
        for number in range(turns - 1):
            self._add_turn()
            if given.subagents and agent.new_subagent and number % _TURNS_BETWEEN_SUBAGENTS == 0:
                self._add_subagents_work(agent.new_subagent(home, self._folder, self._writer))
        self.stop()  # which reads all of it

    def stop(self) -> Usage:
        self._add_turn()
        payload = {
            "hook_event_name": self._agent.stop_event,
            "session_id": self._writer.id,
            "transcript_path": str(self._writer.path),
            "cwd": str(self._folder),
        }
        return usage_of(self._agent.command, json.dumps(payload), self._env)

    def megabytes(self) -> float:
        path = self._writer.path
        file = path if path.exists() else path.parent  # a session in a database
        return float(file.stat().st_size / 1e6)

    def check_all_was_read(self) -> None:
        (listed,) = json.loads(run_engram("sessions", "--all-projects", "--json", env=self._env))
        if listed["prompts"] != self._turns:
            sys.exit(f"{self._agent.name}: {listed['prompts']} of {self._turns} prompts were read")

    def _add_turn(self) -> None:
        self._turns += 1
        number = self._turns
        writer = self._writer
        name = f"src/{self._chance.choice(_WORDS)}/{self._chance.choice(_WORDS)}.py"
        test = f"pytest tests/test_{self._chance.choice(_WORDS)}.py -k case_{number}"
        prompt = f"Step {number}: change the {self._words(25)}"
        if number % _TURNS_BETWEEN_SECRETS == 1:
            prompt += f" with DB_PASSWORD={self._chance.randbytes(12).hex()}"
        lines = [f"    {self._words(7)}" for _ in range(_LINES_IN_A_FILE)]

        writer.user(prompt)
        writer.assistant(f"I will look at the {self._words(12)}.")
        self._agent.read_file(writer, f"{self._folder}/{name}", "\n".join(lines))
        writer.edit(name)
        if number % _TURNS_BETWEEN_FAILURES == 0:
            writer.run(test, f"E   KeyError: '{self._chance.choice(_WORDS)}'")
            writer.edit(name)
        writer.run(test)
        writer.assistant(f"Step {number} is done: the {self._words(70)}.")

    def _add_subagents_work(self, subagent: Any) -> None:
        subagent.user(f"Look into the {self._words(20)}")
        for word in _WORDS[:5]:
            self._agent.read_file(subagent, f"{self._folder}/{word}.py", self._words(3000))
        subagent.assistant(f"It is the {self._words(70)}.")

    def _words(self, count: int) -> str:
        return " ".join(self._chance.choices(_WORDS, k=count))


def measure(agent: Agent, given: argparse.Namespace) -> Iterator[Measure]:
    with tempfile.TemporaryDirectory() as name:
        short = Session(agent, Path(name, "short").resolve(), SHORT_TURNS, given)
        long = Session(agent, Path(name, "long").resolve(), given.turns, given)
        short_stops = []
        long_stops = []
        for _ in range(given.runs):  # in turn, so that a busy machine slows both alike
            short_stops.append(short.stop())
            long_stops.append(long.stop())
        short.check_all_was_read()
        long.check_all_was_read()
        size = long.megabytes()

    short_seconds = statistics.median(stop.seconds for stop in short_stops)
    long_seconds = statistics.median(stop.seconds for stop in long_stops)
    title = f"{agent.name}: a stop at {given.turns:,} turns"
    detail = f"{long_seconds * 1000:.0f} ms at {size:.0f} MB, {short_seconds * 1000:.0f} ms"
    ratio = long_seconds / short_seconds
    yield Measure(f"{title}, against {SHORT_TURNS}", ratio, "×", MOST_AGAINST_SHORT, detail)
    yield Measure(f"{title}, peak memory", max(stop.megabytes for stop in long_stops), " MB", MOST_MEGABYTES)


def main() -> int:
    names = [agent.name for agent in AGENTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, action="append", help="an agent; may be repeated")
    parser.add_argument("--turns", type=int, default=2000, help="of the long session (default: 2000)")
    parser.add_argument("--runs", type=int, default=7, help="stops in each session (default: 7)")
    parser.add_argument("--keep-conversation", action="store_true", help="with that setting on")
    parser.add_argument("--exclude", action="store_true", help="while another repository is excluded")
    parser.add_argument("--subagents", action="store_true", help="with one in every 40 turns")
    given = parser.parse_args()
    missed = False
    for agent in AGENTS:
        if agent.name in (given.only or names):
            missed |= report(measure(agent, given))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
