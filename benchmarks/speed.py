"""Speed and size after years of history, in one run and beside engrim. Exits 1 where a Must is missed.

It needs 4 GB of temporary space, and installs engrim into a scratch environment if it can.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import hook_speed
import ingest_speed
import peer
from measure import Measure, report
from scratch import ROOT, scratch_home

from tests.support.campaign import processes_of


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of real ones")
    parser.add_argument("--only", choices=["hooks", "ingest"])
    parser.add_argument("--runs", type=int, default=15, help="of each hook (default: 15)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size, for a trial run")
    given = parser.parse_args()
    if not any(given.transcripts.rglob("*.jsonl")):
        parser.error(f"{given.transcripts} holds no transcripts")
    return given


def main() -> int:
    given = parse_arguments()
    source = given.transcripts.resolve()
    with_hooks = given.only != "ingest"
    with_ingest = given.only != "hooks"
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores", flush=True)
    if given.scale != 1:
        print(f"A trial run: every size is {given.scale:g} times what its line says.", flush=True)

    missed = False
    with tempfile.TemporaryDirectory() as peer_folder:
        engrim = None
        if with_hooks:
            engrim = peer.install(Path(peer_folder, "engrim"))  # with the user's settings for downloads
        with scratch_home(CLAUDE_PLUGIN_ROOT=str(ROOT), CLAUDE_PID=str(os.getpid())) as home:
            if with_hooks:
                missed |= report(hook_speed.measure(source, engrim, given.runs, given.scale))
            if with_ingest:
                missed |= report(ingest_speed.measure(source, given.scale))
            missed |= report([Measure("Processes left when idle", len(processes_of(home)), "", must=0)])
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
