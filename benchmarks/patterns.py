"""How updating and rebuilding the patterns and the wiki grow with one project's history.

Two stores, of 500 and 5,000 generated sessions, are timed in turn and in this process, so that no start-up
cost flatters the ratios. Exits 1 if an update costs over twice as much, or a rebuild over ten times.
"""

import argparse
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from scratch import scratch_env, scratch_home

from engram_core.app.core import Core
from engram_core.app.wiki import refresh_wiki, update_patterns
from engram_core.data_folder import users_folder
from engram_core.store import database, patterns, session_pages, sightings
from tests.support import history
from tests.support.inprocess import read

UPDATES = 30
REBUILDS = 3
SIZE_RATIO = 10
MOST_GROWTH_OF_UPDATE = 2
MOST_GROWTH_OF_REBUILD = SIZE_RATIO

# Beside the planted patterns, some modules change with their tests and some more errors recur.
_MODULES = 25
_ERRORS = 30
_CHANCE_OF_ERROR = 0.3


class Store:
    """One project's generated history, in a home of its own."""

    def __init__(self, home: Path, size: int) -> None:
        self.size = size
        self.env = scratch_env(home)
        self._random = random.Random(2)
        self._sessions = history.generate(
            home, home / "shop", size + UPDATES, ordinary_files=400, hours_apart=5
        )
        self._project = ""
        os.environ.update(self.env)
        self._core = Core.open(users_folder())
        for _ in range(size):
            self._add_session()
        self._update()

    def pattern_count(self) -> int:
        return len(patterns.of_project(self._core.db, self._project))

    def seconds_to_update(self) -> float:
        self._add_session()
        start = time.perf_counter()
        self._update()
        return time.perf_counter() - start

    def seconds_to_rebuild(self) -> float:
        start = time.perf_counter()
        with database.transaction(self._core.db):
            sightings.reset(self._core.db, self._project)
            session_pages.mark_all_due(self._core.db)
        update_patterns(self._core)
        refresh_wiki(self._core, everything=True)
        return time.perf_counter() - start

    def _update(self) -> None:
        update_patterns(self._core)
        refresh_wiki(self._core)

    def _add_session(self) -> None:
        transcript = next(self._sessions)
        module = self._random.randrange(_MODULES)
        transcript.edit(f"src/part{module}.py").edit(f"tests/test_part{module}.py")
        if self._random.random() < _CHANCE_OF_ERROR:
            error = f"ImportError: No module named 'lib{self._random.randrange(_ERRORS)}'"
            transcript.run("pytest", error).run("uv sync")
        transcript.run("pytest")
        self._project = read(self._core.db, transcript.path).project
        transcript.path.unlink()


def growth(name: str, small: Store, large: Store, runs: int, timed: Callable[[Store], float]) -> float:
    """Prints both stores' median times, and returns their ratio."""
    times: dict[Store, list[float]] = {small: [], large: []}
    for _ in range(runs):
        for store in (small, large):
            os.environ.update(store.env)
            times[store].append(timed(store))
    shorter = statistics.median(times[small])
    longer = statistics.median(times[large])
    print(f"{name:<24}{shorter * 1000:>9.0f} ms{longer * 1000:>9.0f} ms{longer / shorter:>7.2f}×")
    return longer / shorter


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=5000, help="in the larger store")
    given = parser.parse_args()
    with scratch_home() as folder:
        small = Store(folder / "small", given.sessions // SIZE_RATIO)
        large = Store(folder / "large", given.sessions)
        print(f"{'sessions':<24}{small.size:>12,}{large.size:>12,}")
        print(f"{'patterns':<24}{small.pattern_count():>12}{large.pattern_count():>12}")
        update = growth("update after one more", small, large, UPDATES, Store.seconds_to_update)
        rebuild = growth("full rebuild", small, large, REBUILDS, Store.seconds_to_rebuild)
    return int(update > MOST_GROWTH_OF_UPDATE or rebuild > MOST_GROWTH_OF_REBUILD)


if __name__ == "__main__":
    sys.exit(main())
