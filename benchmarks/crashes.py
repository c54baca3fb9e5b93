"""The crash campaign: seeded histories, each lived calmly and then under kills, a bad model and a full disk.

The seed fixes the history and the dice, but not the timing. Stops at the first run that ends differently.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

from scratch import ROOT

sys.path.insert(0, str(ROOT))

from tests.support.campaign import live


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1, help="the first")
    parser.add_argument("--disk", type=Path, help="a small file system of its own, such as a tmpfs, to fill")
    given, total = parser.parse_args(), Counter[str]()
    for seed in count(given.seed):
        folder = Path(tempfile.mkdtemp()).resolve()
        print(f"seed {seed}, in {folder}: ", end="", flush=True)
        calm, _ = live(seed, folder, sessions=8, turns=11, stormy=False)
        stormy, counts = live(seed, folder, sessions=8, turns=11, stormy=True, disk=given.disk, pace=8)
        assert stormy == calm, (stormy, calm)
        shutil.rmtree(folder)
        total += counts
        kills = sum(number for what, number in total.items() if what.startswith("kills"))
        print(f"the same; {kills} kills so far", flush=True)
        if kills >= given.kills:
            break
    for what, number in sorted(total.items()):
        print(f"{number:>6} {what}")


if __name__ == "__main__":
    main()
