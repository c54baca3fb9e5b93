"""The crash campaign: seeded histories, each lived calmly and then under kills, a bad model and a full disk.

The seed fixes the history and the dice, but not the timing. Stops at the first run that ends differently.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import scratch  # noqa: F401  (it makes tests importable)

from tests.support.campaign import live

_PACE = 8


def live_twice(seed: int, sessions: int, turns: int, disk: Path | None) -> Counter[str]:
    """Returns counts of what befell the stormy run. If it ends differently, its folder is kept."""
    folder = Path(tempfile.mkdtemp()).resolve()
    print(f"seed {seed}, in {folder}: ", end="", flush=True)
    calm, _ = live(seed, folder, sessions, turns, stormy=False)
    stormy, counts = live(seed, folder, sessions, turns, stormy=True, disk=disk, pace=_PACE)
    assert stormy == calm, (stormy, calm)
    shutil.rmtree(folder)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="it ends with the seed that reaches this")
    parser.add_argument("--seed", type=int, default=1, help="the first")
    parser.add_argument("--sessions", type=int, default=8, help="in parallel (default: 8)")
    parser.add_argument("--turns", type=int, default=11, help="of each session (default: 11)")
    parser.add_argument("--disk", type=Path, help="a small file system of its own, such as a tmpfs, to fill")
    given = parser.parse_args()
    total = Counter[str]()
    for seed in count(given.seed):
        total += live_twice(seed, given.sessions, given.turns, given.disk)
        kills = sum(number for what, number in total.items() if what.startswith("kills"))
        print(f"the same; {kills} kills so far", flush=True)
        if kills >= given.kills:
            break
    for what, number in sorted(total.items()):
        print(f"{number:>6} {what}")


if __name__ == "__main__":
    main()
