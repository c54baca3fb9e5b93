"""`engram ingest` as a whole process, on copies of real transcripts."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import copies
from measure import Measure
from scratch import ROOT
from timing import Process, medians

from tests.support.transcript import Transcript

_ENGRAM = ROOT / "scripts/engram"
_LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""


def _into_an_empty_store(path: Path) -> Process:
    store = Path.home() / "imported"
    env = {**os.environ, "ENGRAM_HOME": str(store)}
    return Process([_ENGRAM, "ingest", path], lambda: shutil.rmtree(store, ignore_errors=True), "Read ", env)


def _one_new_turn(source: Path, size: float) -> Process:
    folder = Path.home() / f"open-{size:.0f}"
    transcript, env = Transcript(folder, folder), {**os.environ, "ENGRAM_HOME": str(folder / "store")}
    copies.write_one_transcript(source, transcript.path, size)
    subprocess.run([_ENGRAM, "ingest", transcript.path], env=env, check=True, capture_output=True)

    def add_a_turn() -> None:
        transcript.user("One more thing").edit("a.py").assistant("Done.")

    return Process([_ENGRAM, "ingest", transcript.path], add_a_turn, "4 new records", env)


def measure(source: Path) -> Iterator[Measure]:
    small, large = Path.home() / "200-mb", Path.home() / "2-gb"
    size, ingest = copies.write_history(source, small, 200e6), _into_an_empty_store(small)
    loop = Process([sys.executable, "-I", "-c", _LOOP, small])
    seconds, plain = medians(11, ingest, loop)
    yield Measure(
        "Ingest of 200 MB, against json.loads", seconds / plain, "×", 1, f"{seconds:.1f} s, {plain:.1f} s"
    )
    yield Measure("The same in processor time", ingest.processor_seconds / loop.processor_seconds, "×")
    database = Path(ingest.env["ENGRAM_HOME"], "engram.db")
    yield Measure("Database, against the transcripts", 100 * database.stat().st_size / size, "%", 2)
    subprocess.run([_ENGRAM, "patterns", "--all-projects"], env=ingest.env, check=True, capture_output=True)
    yield Measure("The same once patterns are counted", 100 * database.stat().st_size / size, "%", 2)

    large_size = copies.write_history(source, large, 2e9)
    longer = _into_an_empty_store(large).seconds()
    yield Measure(
        "Ingest of 2 GB, per byte", longer / large_size / (seconds / size), "×", 1.2, f"{longer:.1f} s"
    )
    shutil.rmtree(large)

    copies.write_one_transcript(source, large / "one.jsonl", 1e9)
    yield Measure(
        "Ingest's peak on one 1 GB transcript", _into_an_empty_store(large).peak_megabytes(), " MB", 150
    )
    shutil.rmtree(large)

    long, short = medians(9, _one_new_turn(source, 100e6), _one_new_turn(source, 100e3))
    yield Measure(
        "One new turn of 100 MB, against one of 100 KB", long / short, "×", 1.5, f"{long * 1000:.0f} ms"
    )
