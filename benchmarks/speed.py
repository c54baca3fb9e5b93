"""Speed and size after years of history, in one run and beside engrim. Exits 1 where a Must is missed.

It needs 4 GB of temporary space, and installs engrim into a scratch environment.
"""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scratch import ROOT, scratch_env

sys.path.insert(0, str(ROOT))

import hook_speed
import ingest_speed
import peer
from measure import Measure

from tests.support.campaign import processes_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of real ones")
    parser.add_argument("--only", choices=["hooks", "ingest"])
    parser.add_argument("--runs", type=int, default=15, help="of each hook (default: 15)")
    given, missed = parser.parse_args(), False
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        home, source = Path(folder).resolve(), given.transcripts.resolve()
        engrim = peer.install(home / "engrim") if given.only != "ingest" else Path()
        os.environ.clear()
        os.environ.update(scratch_env(home), CLAUDE_PLUGIN_ROOT=str(ROOT), CLAUDE_PID=str(os.getpid()))

        def measures() -> Iterator[Measure]:
            yield from hook_speed.measure(source, engrim, given.runs) if given.only != "ingest" else ()
            yield from ingest_speed.measure(source) if given.only != "hooks" else ()
            yield Measure("Processes left when idle", len(processes_of(home)), "", 0)

        for measure in measures():
            print(measure, flush=True)
            missed |= measure.is_missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
