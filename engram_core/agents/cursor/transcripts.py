"""Finds and reads Cursor's transcripts, which lie in `projects/SLUG/agent-transcripts/`.

They have no ids, no folder and no tool results, and only the newer ones have times, in their prompts.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from engram_core.agents.common import items, jsonlines, slugs
from engram_core.agents.common.bookmarks import ReachesBack, Trail
from engram_core.agents.common.fields import Json
from engram_core.agents.common.replay import UNKNOWN_FOLDER, ReplayReader
from engram_core.agents.cursor import messages, plain_text
from engram_core.model.transcript import Record, ToolCall
from engram_core.text.strings import fingerprint

_TRANSCRIPTS_FOLDER = "agent-transcripts"
_LONGEST_TURN_SECONDS = 24 * 60 * 60


class CursorReader(ReplayReader):
    has_own_times = False
    skips_unchanged = True

    def __init__(self, home: str) -> None:
        self._home = Path(home)

    def history(self) -> list[Path]:
        return list(self._home.glob(f"projects/*/{_TRANSCRIPTS_FOLDER}"))

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if not _is_transcript(file, opening):
            return None
        if file.parent.name == "subagents":
            return []
        return [file]

    def folder(self, path: Path, known: Sequence[str]) -> str:
        slug = _project_slug(path)
        if not slug:
            return UNKNOWN_FOLDER
        # A slug does not say which of its dashes were slashes. So it is compared with the known folders,
        # then with the paths that the session used, and at last with what is on the disk.
        slug_words = _words(slug)
        for folder in [*known, *items.paths_and_parents(self._call_targets(path))]:
            if _words(folder) == slug_words:
                return folder
        return slugs.folder_of(f"-{slug}") or slug

    def subagent_files(self, path: Path) -> list[Path]:
        # A transcript lies either inside its session's folder or beside it.
        is_inside = path.parent.name == path.stem
        session_folder = path.parent if is_inside else path.with_suffix("")
        return sorted(session_folder.glob("subagents/*.jsonl"))

    def replay_from(self, path: Path, trail: Trail) -> Iterator[Record | None]:
        file_time = self.stamp(path).changed_at
        entry_ids = _EntryIds(trail)
        prompt_time = trail.start.state_as(_Carried).prompt_time if trail.is_resumed else None
        for turn in _turns(path, trail.start.position):
            if trail.is_resumed and not turn.has_prompt and (turn.entries or turn.is_last):
                raise ReachesBack  # the prompt at the bookmark has gone
            if turn.position:
                trail.offer(turn.position, _Carried(prompt_time))
            for index, entry in enumerate(turn.entries):
                if entry is None:
                    yield None
                    continue
                entry_id = entry_ids.next_id(entry)
                if entry.get("role") == "user":
                    prompt_time = messages.prompt_time(entry) or prompt_time
                entry_items = messages.entry_items(entry_id, entry)
                if entry_items:
                    time = _entry_time(prompt_time, file_time, is_in_last_turn=turn.is_last and index > 0)
                    yield items.keyed_record(path.stem, entry_id, entry_items, time)

    def _call_targets(self, path: Path) -> Iterator[str]:
        """Yields the path or the command of each tool call in the transcript."""
        for record in self.replay_from(path, Trail()):
            if record is None:
                continue
            for item in record.items:
                if isinstance(item, ToolCall):
                    yield item.target


class _Carried(NamedTuple):
    """A bookmark's state."""

    prompt_time: float | None


class _Turn(NamedTuple):
    position: int  # 0 if reading cannot start there
    entries: list[Json | None]
    has_prompt: bool = False
    is_last: bool = False


class _EntryIds:
    """Makes up an id for each entry from its content, because Cursor moves and replaces lines."""

    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._last_prompt_id = ""

    def next_id(self, entry: Json) -> str:
        content = str(entry)
        if "role" not in entry:  # such as the end of a turn, which reads the same in every turn
            content = self._last_prompt_id + content
        content_hash = fingerprint(content)
        entry_id = f"{content_hash}-{self._trail.count_in(content_hash)}"
        if entry.get("role") == "user":
            self._last_prompt_id = entry_id
        return entry_id


def _is_transcript(file: Path, opening: Json) -> bool:
    if file.suffix == ".txt":
        return plain_text.starts_with_a_prompt(file) or file.parent.name == _TRANSCRIPTS_FOLDER
    if "type" in opening:
        return opening["type"] in ("metadata", "turn_ended")
    return "role" in opening and "message" in opening


def _turns(path: Path, start: int) -> Iterator[_Turn]:
    """Yields the entries from a position on, split before each that is in the user's role."""
    placed: Iterator[tuple[int, Json | None]]
    if path.suffix == ".txt":
        placed = ((0, entry) for entry in plain_text.read_entries(path))
    else:
        placed = jsonlines.read_placed(path, start)
    turn = _Turn(position=0, entries=[])
    for position, entry in placed:
        if entry is not None and entry.get("role") == "user":
            yield turn
            turn = _Turn(position, entries=[], has_prompt=True)
        turn.entries.append(entry)
    yield turn._replace(is_last=True)


def _entry_time(prompt_time: float | None, file_time: float, is_in_last_turn: bool) -> float:
    """Returns the best guess at an entry's time, which is usually that of the prompt before it.

    The answer to the last prompt takes the file's time, unless that is too late to be the end of the turn.
    """
    if not prompt_time:
        return file_time
    if is_in_last_turn and file_time - prompt_time < _LONGEST_TURN_SECONDS:
        return file_time
    return prompt_time


def _project_slug(path: Path) -> str:
    """Returns the slug in the transcript's path, or "" if it has been moved out of Cursor's folders."""
    for folder in path.parents[:2]:
        if folder.name == _TRANSCRIPTS_FOLDER:
            return folder.parent.name
    return ""


def _words(path: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", path.lower())
