"""Times `engram ingest` as a whole process, on copies of real transcripts."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import copies
from measure import Measure
from scratch import ENGRAM, run_engram
from timing import Process, medians

from tests.support.transcript import Transcript

KB = 1e3
MB = 1e6
GB = 1e9
HISTORY_RUNS = 11
NEW_TURN_RUNS = 9

MOST_AGAINST_JSON_LOADS = 1
MOST_DATABASE_PERCENT = 2
MOST_GROWTH_PER_BYTE = 1.2
MOST_MEGABYTES = 150
MOST_GROWTH_OF_NEW_TURN = 1.5

_JSON_LOADS_LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""


def measure(source: Path, scale: float) -> Iterator[Measure]:
    history = Path.home() / "200-mb"
    size = copies.write_history(source, history, 200 * MB * scale)
    ingest = _into_an_empty_store(history)
    loop = json_loads_loop(history)
    seconds, loop_seconds = medians(_runs(HISTORY_RUNS, scale), ingest, loop)
    name = "Ingest of 200 MB, against json.loads"
    detail = f"{seconds:.1f} s, {loop_seconds:.1f} s"
    yield Measure(name, seconds / loop_seconds, "×", MOST_AGAINST_JSON_LOADS, detail)
    yield Measure("The same in processor time", ingest.processor_seconds / loop.processor_seconds, "×")

    yield _database_size("Database, against the transcripts", ingest, size)
    run_engram("patterns", "--all-projects", env=ingest.env)
    yield _database_size("The same once patterns are counted", ingest, size)

    yield _large_history(source, scale, seconds_per_byte=seconds / size)
    yield _large_transcript(source, scale)
    yield _new_turn(source, scale)


def json_loads_loop(history: Path) -> Process:
    return Process([sys.executable, "-I", "-c", _JSON_LOADS_LOOP, history])


def _runs(usual: int, scale: float) -> int:
    """A trial run, whose sizes are scaled down, times each process once."""
    return usual if scale >= 1 else 1


def _into_an_empty_store(path: Path) -> Process:
    store = Path.home() / "imported"

    def remove_store() -> None:
        shutil.rmtree(store, ignore_errors=True)

    return Process([ENGRAM, "ingest", path], remove_store, "Read ", {**os.environ, "ENGRAM_HOME": str(store)})


def _database_size(name: str, ingest: Process, transcript_bytes: int) -> Measure:
    database = Path(ingest.env["ENGRAM_HOME"], "engram.db")
    return Measure(name, 100 * database.stat().st_size / transcript_bytes, "%", MOST_DATABASE_PERCENT)


def _large_history(source: Path, scale: float, seconds_per_byte: float) -> Measure:
    folder = Path.home() / "2-gb"
    size = copies.write_history(source, folder, 2 * GB * scale)
    seconds = _into_an_empty_store(folder).seconds()
    shutil.rmtree(folder)
    growth = seconds / size / seconds_per_byte
    return Measure("Ingest of 2 GB, per byte", growth, "×", MOST_GROWTH_PER_BYTE, f"{seconds:.1f} s")


def _large_transcript(source: Path, scale: float) -> Measure:
    folder = Path.home() / "1-gb"
    copies.write_one_transcript(source, folder / "one.jsonl", GB * scale)
    megabytes = _into_an_empty_store(folder).peak_megabytes()
    shutil.rmtree(folder)
    return Measure("Ingest's peak on one 1 GB transcript", megabytes, " MB", MOST_MEGABYTES)


def _new_turn(source: Path, scale: float) -> Measure:
    of_long = _ingest_of_one_new_turn(source, Path.home() / "open-long", 100 * MB * scale)
    of_short = _ingest_of_one_new_turn(source, Path.home() / "open-short", 100 * KB * scale)
    long, short = medians(_runs(NEW_TURN_RUNS, scale), of_long, of_short)
    name = "One new turn of 100 MB, against one of 100 KB"
    return Measure(name, long / short, "×", MOST_GROWTH_OF_NEW_TURN, f"{long * 1000:.0f} ms")


def _ingest_of_one_new_turn(source: Path, folder: Path, size: float) -> Process:
    transcript = Transcript(folder, folder)
    env = {**os.environ, "ENGRAM_HOME": str(folder / "store")}
    copies.write_one_transcript(source, transcript.path, size)

    def add_a_turn() -> None:
        transcript.user("One more thing").edit("a.py").assistant("Done.")

    add_a_turn()  # a very short copy may hold no conversation
    run_engram("ingest", transcript.path, env=env)
    return Process([ENGRAM, "ingest", transcript.path], add_a_turn, "4 new records", env)
