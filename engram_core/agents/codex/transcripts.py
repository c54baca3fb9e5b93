"""Finds Codex's rollouts, which lie in `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`.

A subagent has a rollout of its own, whose header names its parent.
"""

import glob
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from engram_core.agents.codex.rollout import (
    ParserState,
    RolloutParser,
    header_in,
    may_start_turn,
    parent_id_in,
)
from engram_core.agents.common import jsonlines
from engram_core.agents.common.bookmarks import ReachesBack, Trail
from engram_core.agents.common.fields import Json, first_text, objects_at
from engram_core.agents.common.reading import file_stamp
from engram_core.agents.common.replay import ReplayReader
from engram_core.model.transcript import Record
from engram_core.text.strings import fingerprint

_UUID_LENGTH = 36
_MOST_DAYS_SEARCHED = 366


class CodexReader(ReplayReader):
    skips_unchanged = True

    def __init__(self, home: str) -> None:
        self._home = Path(home)

    def history(self) -> list[Path]:
        return [self._home / "sessions", self._home / "archived_sessions"]

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        header = header_in(opening)
        if header is None:
            is_rollout_entry = ("type" in opening and "payload" in opening) or "record_type" in opening
            return [file] if is_rollout_entry else None
        # A subagent is read with its parent. If the parent is gone, it counts as a session itself.
        parent_id = parent_id_in(header)
        if parent_id and _has_rollout(parent_id, near=file):
            return []
        return [file]

    def session_id(self, path: Path) -> str:
        id_in_header = _ids_of(path).session_id
        if id_in_header:
            return id_in_header
        name_without_suffixes = path.name.partition(".")[0]
        return name_without_suffixes[-_UUID_LENGTH:]

    def subagent_files(self, path: Path) -> list[Path]:
        family_ids = {self.session_id(path)}
        files = []
        for file in _rollouts_written_during(path):  # a parent comes before its own subagents
            ids = _ids_of(file)
            if ids.parent_id in family_ids:
                family_ids.add(ids.session_id)
                files.append(file)
        return files

    def replay_from(self, path: Path, trail: Trail) -> Iterator[Record | None]:
        parser = RolloutParser(self.session_id(path), trail)
        cwd_position = 0
        if trail.is_resumed:
            carried = trail.start.state_as(_Carried)
            cwd_position = carried.cwd_position
            parser.resume(carried.parser, header_in(jsonlines.opening(path)) or {}, _cwd_of(path, carried))

        line_position = 0
        for position, entry in jsonlines.read_placed(path, trail.start.position):
            line_position = position or line_position
            if entry is None:
                yield None
                continue
            cwd = parser.cwd
            if position and may_start_turn(entry) and (state := parser.state()):
                trail.offer(position, _Carried(state, cwd_position, fingerprint(cwd)))
            yield from parser.feed(entry)
            for nested_entry in objects_at(entry, "items"):  # the first releases wrote one document
                yield from parser.feed(nested_entry)
            if parser.cwd != cwd:
                cwd_position = line_position
        yield from parser.flush_prompts()


class _Carried(NamedTuple):
    """A bookmark's state."""

    parser: ParserState
    cwd_position: int  # of the line that named the working folder
    cwd_fingerprint: str


def _cwd_of(path: Path, carried: _Carried) -> str:
    """Reads the working folder at a bookmark from the line that named it."""
    parser = RolloutParser("", Trail())
    for _, entry in islice(jsonlines.read_placed(path, carried.cwd_position), 1):
        list(parser.feed(entry or {}))
    if fingerprint(parser.cwd) != carried.cwd_fingerprint:
        raise ReachesBack
    return parser.cwd


class _Ids(NamedTuple):
    session_id: str
    parent_id: str


def _ids_of(path: Path) -> _Ids:
    """Returns the ids in a rollout's header."""
    size = file_stamp(path).revision
    if size == 0:  # this is not cached, because the header is yet to be written
        return _Ids(session_id="", parent_id="")
    return _read_ids(path)


@lru_cache(maxsize=4096)
def _read_ids(path: Path) -> _Ids:
    header = header_in(jsonlines.opening(path)) or {}
    return _Ids(session_id=first_text(header, "id"), parent_id=parent_id_in(header))


def _day_of(path: Path) -> date | None:
    """Returns the day that the rollout's folders name, or None if it lies in another kind of folder."""
    try:
        year, month, day = path.parts[-4:-1]
        return date(int(year), int(month), int(day))
    except ValueError:
        return None


def _sessions_folder(path: Path) -> Path:
    """Returns the folder above a rollout's YEAR/MONTH/DAY."""
    return path.parents[3]


def _has_rollout(session_id: str, near: Path) -> bool:
    """Returns whether the session has a rollout in the same history as the rollout `near`."""
    if not session_id.replace("-", "").isalnum():
        return False
    name_pattern = f"rollout-*{glob.escape(session_id)}.*"
    if _day_of(near):
        return any(_sessions_folder(near).glob(f"*/*/*/{name_pattern}"))
    return any(near.parent.glob(name_pattern))


def _rollouts_written_during(path: Path) -> list[Path]:
    """Returns the other rollouts from the days on which this one was written, oldest first."""
    folders = [path.parent]
    first_day = _day_of(path)
    if first_day:
        last_day = date.fromtimestamp(path.stat().st_mtime)
        later_days = min((last_day - first_day).days + 1, _MOST_DAYS_SEARCHED)
        for days_after in range(1, later_days + 1):
            day = first_day + timedelta(days=days_after)
            folders.append(_sessions_folder(path) / f"{day:%Y/%m/%d}")
    rollouts = []
    for folder in folders:
        rollouts += sorted(folder.glob("rollout-*.jsonl*"))  # a name starts with its time
    return [rollout for rollout in rollouts if rollout != path]
