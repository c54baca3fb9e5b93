"""How updating and rebuilding the patterns and the wiki grow with one project's history.

Two stores, of 500 and 5,000 generated sessions, are timed in turn and in this process, so that no start-up
cost flatters the ratios. Exits 1 if an update costs over twice as much, or a rebuild over ten times.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from scratch import ROOT, scratch_env

sys.path.insert(0, str(ROOT))

from engram_core.app.core import Core
from engram_core.app.wiki import refresh_wiki, update_patterns
from engram_core.data_folder import users_folder
from engram_core.store import database, patterns, sightings
from tests.support import history
from tests.support.inprocess import read

SIZES, UPDATES, REBUILDS = (500, 5000), 30, 3


class Store:
    def __init__(self, home: Path, size: int) -> None:
        self.env, self._random = scratch_env(home), random.Random(2)
        self._sessions = history.generate(
            home, home / "shop", size + UPDATES, ordinary_files=400, hours_apart=5
        )
        os.environ.update(self.env)
        self.core = Core.open(users_folder())
        self.db = self.core.db
        for _ in range(size):
            self.ingest_one()
        self.update()

    def ingest_one(self) -> None:
        """Beside the planted patterns, 25 modules change with their tests and 30 more errors recur."""
        session, module = next(self._sessions), self._random.randrange(25)
        session.edit(f"src/part{module}.py").edit(f"tests/test_part{module}.py")
        if self._random.random() < 0.3:
            session.run("pytest", f"ImportError: No module named 'lib{self._random.randrange(30)}'").run(
                "uv sync"
            )
        self.project = read(self.db, session.run("pytest").path).project
        session.path.unlink()

    def update(self) -> None:
        update_patterns(self.core)
        refresh_wiki(self.core)

    def rebuild(self) -> None:
        with database.transaction(self.db):
            sightings.reset(self.db, self.project)
        update_patterns(self.core)
        refresh_wiki(self.core, everything=True)


def compare(name: str, stores: list[Store], runs: int, work: Callable[[Store], None]) -> float:
    times: list[list[float]] = [[] for _ in stores]
    for _ in range(runs):
        for store, taken in zip(stores, times, strict=True):
            os.environ.update(store.env)
            if work is Store.update:
                store.ingest_one()
            start = time.perf_counter()
            work(store)
            taken.append(time.perf_counter() - start)
    small, large = map(statistics.median, times)
    print(f"{name:<24}{small * 1000:>9.0f} ms{large * 1000:>9.0f} ms{large / small:>7.2f}×")
    return large / small


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        stores = [Store(Path(folder, str(size)).resolve(), size) for size in SIZES]
        print(f"{'sessions':<24}" + "".join(f"{size:>12,}" for size in SIZES))
        print(
            f"{'patterns':<24}" + "".join(f"{len(patterns.of_project(s.db, s.project)):>12}" for s in stores)
        )
        update = compare("update after one more", stores, UPDATES, Store.update)
        rebuild = compare("full rebuild", stores, REBUILDS, Store.rebuild)
    return int(update > 2 or rebuild > SIZES[1] / SIZES[0])


if __name__ == "__main__":
    sys.exit(main())
