"""Times a new user's first import, patterns and search on a real history, and on ten copies of it.

Exits 1 where a Must is missed. It needs temporary space for eleven copies.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import copies
from ingest_speed import MOST_AGAINST_JSON_LOADS, json_loads_loop
from measure import Measure, report
from scratch import ENGRAM, scratch_env, scratch_home
from timing import Process, medians

QUESTION = "why did the tests fail after the last commit?"
GROWTH = 10

MOST_FOR_FIRST_ANSWER = 3


class NewUser:
    """Someone who has a history, and no store yet."""

    def __init__(self, home: Path, source: Path, least_bytes: int) -> None:
        self._config = home / ".claude"
        env = scratch_env(home)
        keeping = env | {"ENGRAM_KEEP_CONVERSATION": "1"}
        self.history = self._config / "projects"
        self.size = copies.write_history(source, self.history, least_bytes)
        os.sync()  # or the store's first commits would wait for the copies to reach the disk

        self.default_import = Process([ENGRAM, "ingest", "--all"], self._start_afresh, "Read ", env)
        # Each of these needs the one before it.
        self.steps = [
            Process([ENGRAM, "ingest", "--all"], self._start_afresh, "Read ", keeping),
            Process([ENGRAM, "patterns", "--all-projects"], must_print="Wiki", env=keeping),
            Process([ENGRAM, "search", QUESTION, "--all-projects", "--json"], must_print='"id"', env=keeping),
        ]

    def seconds(self) -> float:
        """Takes all the steps, and returns how long that took."""
        return sum(step.seconds() for step in self.steps)

    def peak_megabytes(self) -> float:
        """Takes all the steps, and returns the most memory that any one process held."""
        return max(step.peak_megabytes() for step in self.steps)

    def _start_afresh(self) -> None:
        for folder in ("engram", "patterns"):
            shutil.rmtree(self._config / folder, ignore_errors=True)


def against_json_loads(user: NewUser, runs: int) -> Iterator[Measure]:
    loop, imported, answered = medians(runs, json_loads_loop(user.history), user.default_import, user)
    detail = f"{imported:.1f} s, {loop:.1f} s"
    yield Measure("Ingest alone, against json.loads", imported / loop, "×", MOST_AGAINST_JSON_LOADS, detail)
    detail = f"{answered:.1f} s"
    yield Measure("First import to first answer", answered / loop, "×", MOST_FOR_FIRST_ANSWER, detail)


def growth(user: NewUser, veteran: NewUser) -> Iterator[Measure]:
    seconds = veteran.seconds()
    yield Measure(
        "Its time for ten times the history", seconds / user.seconds(), "×", GROWTH, f"{seconds:.1f} s"
    )
    megabytes = veteran.peak_megabytes()
    detail = f"{megabytes:.0f} MB"
    yield Measure("Its peak memory for that", megabytes / user.peak_megabytes(), "×", GROWTH, detail)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of real ones")
    parser.add_argument("--runs", type=int, default=7, help="against json.loads (default: 7)")
    parser.add_argument("--no-growth", action="store_true", help="leave out the ten copies")
    given = parser.parse_args()
    source = given.transcripts.resolve()
    if not any(source.rglob("*.jsonl")):
        parser.error(f"{source} holds no transcripts")

    with scratch_home() as home:
        user = NewUser(home / "one", source, least_bytes=1)
        print(f"{user.size / 1e6:.0f} MB of transcripts, {os.cpu_count()} cores", flush=True)
        missed = report(against_json_loads(user, given.runs))
        if not given.no_growth:
            missed |= report(growth(user, NewUser(home / "ten", source, GROWTH * user.size)))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
