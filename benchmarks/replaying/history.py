"""Reads one developer's sessions from a history that is laid out as Claude Code's config folder."""

import itertools
import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

Record = dict[str, Any]

_PAUSE_SECONDS = 60  # the least between two sessions, and what is left of a pause that is cut


@dataclass(frozen=True)
class Session:
    number: int  # among all of the developer's, from 1
    id: str
    checkouts: list[str]  # the first is where it started
    records: list[Record]
    postponed: float  # by how many seconds, so that it begins after the one before it

    @property
    def start(self) -> float:
        return next(filter(None, map(time_of, self.records)))


def read_sessions(history: Path, developer: str, first: int, last: int | None) -> list[Session]:
    """Returns the sessions numbered `first` to `last`, in the order of their starts and without overlap."""
    files = _files_in_order(history, developer)
    sessions = []
    seen: set[str] = set()
    free_from = 0.0
    starts = [*files.values(), math.inf]
    for number, file in enumerate(list(files)[first - 1 : last], start=first):
        # A fork begins with a copy of its parent's records.
        records = [record for record in _records_in(file) if record.get("uuid") not in seen]
        seen.update(record["uuid"] for record in records if record.get("uuid"))
        times = sorted(set(filter(None, map(time_of, records))))
        checkouts = _checkouts(file, records)
        if not times or not checkouts:
            continue
        new_times = _new_times(times, free_from, next_start=starts[number])
        for record in records:
            if time := time_of(record):
                record["timestamp"] = iso_time(new_times[time])
        free_from = new_times[times[-1]] + _PAUSE_SECONDS
        postponed = new_times[times[0]] - times[0]
        sessions.append(Session(number, file.stem, checkouts, records, postponed))
    if not sessions:
        sys.exit(f"{history} has {len(files)} sessions of {developer}, and none in that range")
    return sessions


def copy_as_one_project(history: Path, repository: Path, config_folder: Path) -> None:
    """Copies every transcript into a config folder, as if all had been written in that repository."""
    target = config_folder / "projects" / slug_of(str(repository))
    target.mkdir(parents=True)
    for file in history.glob("projects/*/*.jsonl"):
        content = file.read_bytes()
        checkouts = _checkouts(file, list(_records_in(file)))
        for checkout in sorted(checkouts, key=len, reverse=True):
            content = content.replace(checkout.encode(), bytes(repository))
        (target / file.name).write_bytes(content)


def time_of(record: Record) -> float | None:
    stamp = record.get("timestamp")
    return datetime.fromisoformat(stamp).timestamp() if stamp else None


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def blocks_of(record: Record) -> list[Record]:
    content = (record.get("message") or {}).get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def slug_of(folder: str) -> str:
    """Returns the name under which Claude Code keeps the transcripts of a working folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", folder)


def _files_in_order(history: Path, developer: str) -> dict[Path, float]:
    """Returns the developer's transcripts, each with its start."""
    in_home = re.compile(rf"-(Users|home)-{re.escape(slug_of(developer))}(-|$)")
    dated = []
    for file in history.glob("projects/*/*.jsonl"):
        if not in_home.match(file.parent.name):
            continue
        start = next(filter(None, map(time_of, _records_in(file))), None)
        if start:
            dated.append((start, file.stat().st_size, file))
    return {file: start for start, _, file in sorted(dated)}


def _records_in(file: Path) -> Iterator[Record]:
    with file.open("rb") as lines:
        for line in lines:
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if isinstance(record, dict):
                yield record


def _checkouts(file: Path, records: list[Record]) -> list[str]:
    """Returns the folder that the transcript is filed under, and before it any other that it began in."""
    folders = [PurePosixPath(cwd) for cwd in dict.fromkeys(record.get("cwd") for record in records) if cwd]
    if not folders:
        return []
    candidates = (parent for folder in folders for parent in (folder, *folder.parents))
    filed_under = next((each for each in candidates if slug_of(str(each)) == file.parent.name), folders[0])
    if folders[0].is_relative_to(filed_under):
        return [str(filed_under)]
    return [str(folders[0]), str(filed_under)]


def _new_times(times: list[float], free_from: float, next_start: float) -> dict[float, float]:
    """Returns when each of a session's sorted times is replayed, so that no sessions overlap.

    A session that was left open while the next one began loses its longest pauses. Only if that is not
    enough is the next one postponed.
    """
    shift = max(free_from - times[0], 0)
    overrun = times[-1] + shift + _PAUSE_SECONDS - next_start
    pauses = {later: later - earlier for earlier, later in itertools.pairwise(times)}
    cuts = {}
    for end in sorted(pauses, key=pauses.get, reverse=True):
        cuts[end] = max(min(pauses[end] - _PAUSE_SECONDS, overrun), 0)
        overrun -= cuts[end]

    new_times = {}
    for time in times:
        shift -= cuts.get(time, 0)
        new_times[time] = time + shift
    return new_times
