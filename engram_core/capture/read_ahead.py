"""Parses, redacts and tallies new transcripts on several cores, for a large import."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import msgspec

from engram_core import project
from engram_core.agents.common.replay import file_stamp
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Origin, Source, origin_in
from engram_core.capture.ingest import read_session
from engram_core.capture.tally import Tallied, tally
from engram_core.errors import EngramError
from engram_core.model.plain import Place
from engram_core.model.session import Facts
from engram_core.model.transcript import Batch, Cursor
from engram_core.redaction.redactor import Redactor

LARGEST_FILE = 32 * 2**20  # a larger one is read piece by piece instead
_SMALLEST_PARCEL, _LARGEST_PARCEL = 2 * 2**20, 16 * 2**20  # bytes of transcript for one process at a time
_MOST_PROCESSES = 4
_AHEAD = 3  # parcels for each process


class Wishes(NamedTuple):
    redact_patterns: Sequence[str]
    keep_turns: bool
    known_folders: Sequence[str]


class Reading(NamedTuple):
    origin: Origin | None
    tallied: Tallied  # as if none of its records had been read before
    batches: list[tuple[str, Cursor, int, int]]  # each one's file, cursor, skipped lines and size


_Parcel = list[Reading | None]


def size_of(source: Source) -> int:
    """One session of a database is taken to be large."""
    return file_stamp(source.path)[0] if source.path.is_file() else LARGEST_FILE + 1


def parcels(files: Sequence[Source]) -> list[list[Source]]:
    """They get smaller towards the end, so that the processes finish together."""
    found: list[list[Source]] = []
    sizes = list(map(size_of, files))
    room, left = 0, sum(sizes)
    for source, size in zip(files, sizes, strict=True):
        if room <= 0:
            found.append([])
            room = min(max(left // 4, _SMALLEST_PARCEL), _LARGEST_PARCEL)
        found[-1].append(source)
        room, left = room - size, left - size
    return found


@contextmanager
def read_ahead(wanted: list[list[Source]], wishes: Wishes) -> Iterator[Iterator[_Parcel]]:
    """Starts at once, and gives a result for each parcel. None leaves a file to be read the usual way."""
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES, sum(map(bool, wanted)) // 2)
    if processes < 2:
        yield (_read(files, wishes) for files in wanted)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    def in_order() -> Iterator[_Parcel]:
        while ahead:
            ahead.extend(islice(submitted, 1))
            yield msgspec.msgpack.decode(ahead.popleft().result(), type=_Parcel)

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(processes, context, _serve_the_parent) as pool:
        submitted = (pool.submit(_read_packed, files, wishes) for files in wanted)
        ahead = deque(islice(submitted, _AHEAD * processes))
        try:
            yield in_order()
        except BrokenExecutor:
            raise EngramError("a process that was reading was killed; run this again to carry on") from None


def _serve_the_parent() -> None:
    from multiprocessing import parent_process

    def end_with_it() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_it, daemon=True).start()


def _read_packed(files: list[Source], wishes: Wishes) -> bytes:
    return msgspec.msgpack.encode(_read(files, wishes))


def _read(files: list[Source], wishes: Wishes) -> _Parcel:
    locate = cache(project.locate)
    return [_read_one(source, wishes, locate) for source in files]


def _read_one(source: Source, wishes: Wishes, locate: Callable[[str], Place]) -> Reading | None:
    """Holds one batch of raw records at a time."""
    ends: list[tuple[str, Cursor, int, int]] = []

    def batches() -> Iterator[Batch]:
        for name, batch in read_session(source, lambda _: Cursor()):
            ends.append((name, batch.cursor, batch.skipped_lines, batch.size))
            yield batch

    try:
        first = next(rest := batches())
        if (origin := origin_in([first], source, wishes.known_folders, locate)) is None:
            return Reading(None, Tallied(Facts(0)), []) if first.cursor.offset == first.size else None
        excerpt = Excerpter(origin.place["root"], Redactor(wishes.redact_patterns), {})
        records = chain.from_iterable(excerpt(batch).records for batch in chain([first], rest))
        return Reading(origin, tally(records, Facts(0), wishes.keep_turns), ends)
    except OSError:
        return None
