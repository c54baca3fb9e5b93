"""Lives many seeded histories of three syncing devices. Exits 1 if any ends wrongly."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from scratch import ROOT, scratch_env

sys.path.insert(0, str(ROOT))
from tests.support import histories


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments, happened, failed = parser.parse_args(), Counter[str](), []
    with tempfile.TemporaryDirectory() as name:
        os.environ.clear()
        os.environ.update(scratch_env(folder := Path(name)))
        template = histories.template_in(folder)
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.histories):
            try:
                happened.update(histories.live(folder / str(seed), template, seed))
            except AssertionError as error:
                failed.append(seed)
                print(f"seed {seed}: {error}", flush=True)
    print(f"{arguments.histories - len(failed):,} of {arguments.histories:,} held:", dict(happened))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
