"""Finds Copilot CLI's transcripts, which lie in `session-state/ID/events.jsonl`."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from engram_core import paths
from engram_core.agents.common import jsonlines
from engram_core.agents.common.bookmarks import ReachesBack, Trail
from engram_core.agents.common.fields import Json, first_text, object_at
from engram_core.agents.common.replay import ReplayReader
from engram_core.agents.copilot.calls import OpenCall
from engram_core.agents.copilot.events import Context, EventParser, context_in, starts_turn
from engram_core.model.transcript import USERS_TITLE_RANK, Record, Title
from engram_core.text.strings import fingerprint

_MOST_EVENTS_BEFORE_SYSTEM_PROMPT = 50
_SYSTEM_PROMPTS_OPENING = 500  # characters; the user's own instructions come later
_NAME = re.compile(r"^name: (.+)$", re.MULTILINE)


class _Carried(NamedTuple):
    """A bookmark's state. The context is text, so it is read again from the line that set it."""

    context_position: int
    context_fingerprint: str
    open_calls: dict[str, OpenCall]
    is_unattended: bool


class CopilotReader(ReplayReader):
    deletes_abandoned = True  # a rewind cuts the file

    def __init__(self, sessions_folder: str) -> None:
        self._sessions_folder = Path(sessions_folder)

    def history(self) -> list[Path]:
        return [self._sessions_folder]

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        return [file] if _session_id_in(opening) else None

    def session_id(self, path: Path) -> str:
        id_in_file = _session_id_in(jsonlines.opening(path)) if path.is_file() else ""
        return id_in_file or path.parent.name

    def replay_from(self, path: Path, trail: Trail) -> Iterator[Record | None]:
        if trail.is_resumed:
            carried = trail.start.state_as(_Carried)
        else:
            carried = _Carried(0, context_fingerprint="", open_calls={}, is_unattended=_is_unattended(path))
        parser = EventParser(_context_of(path, carried), carried.open_calls, carried.is_unattended)

        for position, event in jsonlines.read_placed(path, trail.start.position):
            if event is None:
                yield None
            elif context := context_in(event):
                parser.context = context
                carried = carried._replace(context_position=position, context_fingerprint=_hashed(context))
            else:
                if position and starts_turn(event) and not parser.waiting_reports:
                    trail.offer(position, carried._replace(open_calls=parser.calls.open_calls))
                if record := parser.record_of(event):
                    yield record
        if title := _users_title(path):
            trail.closing_records.append(Record(key=None, items=[Title(title, USERS_TITLE_RANK)]))


def _session_id_in(opening: Json) -> str:
    if opening.get("type") != "session.start":
        return ""
    return first_text(object_at(opening, "data"), "sessionId")


def _context_of(path: Path, carried: _Carried) -> Context:
    if not carried.context_fingerprint:
        return Context()
    for _, event in islice(jsonlines.read_placed(path, carried.context_position), 1):
        context = context_in(event or {})
        if context and _hashed(context) == carried.context_fingerprint:
            return context
    raise ReachesBack


def _hashed(context: Context) -> str:
    return fingerprint(f"{context.cwd}\n{context.branch}")


def _is_unattended(path: Path) -> bool:
    """Only the system prompt tells that a script ran the session."""
    for event in islice(jsonlines.read_objects(path), _MOST_EVENTS_BEFORE_SYSTEM_PROMPT):
        if event and event.get("type") == "system.message":
            system_prompt = first_text(object_at(event, "data"), "content")
            return "non-interactive mode" in system_prompt[:_SYSTEM_PROMPTS_OPENING]
    return False


def _users_title(path: Path) -> str:
    """Returns the name from `/rename`, which is in the YAML file beside the transcript, or ""."""
    workspace = paths.read_text(str(path.with_name("workspace.yaml")))
    found = _NAME.search(workspace)
    if not found or "\nuser_named: true" not in workspace:
        return ""
    name = found[1].strip()
    if name.startswith("'"):
        return name[1:-1].replace("''", "'")
    if name.startswith('"'):
        return first_text(jsonlines.as_object(f'{{"name": {name}}}'), "name")
    is_on_following_lines = name.startswith(("|", ">"))
    return "" if is_on_following_lines else name
