"""Decides, once for each install, whether to say that earlier sessions can be brought in."""

from __future__ import annotations

import os

from engram_core import agents, paths
from engram_core.agents.claude_code import config
from engram_core.store import event_files, first_import
from engram_core.store.connection import DatabaseError
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from engram_core.hooks.hook import Hook

_OFFER = "your earlier sessions can be brought in, to search them and learn from them: run {command}"
_SLASH_COMMAND = "/engram:ingest"
_TRANSCRIPT_ENDING = ".jsonl"
_OPENING_LINES = 20  # of the prompt history, which has the oldest first
_LONGEST_LINE = 2**16


def offer(hook: Hook) -> str:
    """Returns what to tell the user, or "" if there is nothing to bring in."""
    try:
        if hook.db is not None and first_import.is_done(hook.db):
            return ""
        recorded = _recorded_sessions(hook)
    except DatabaseError:
        recorded = {hook.event["session"]}
    if hook.event["agent"] != agents.CLAUDE_CODE:
        # Finding its transcripts takes more than a hook can import. `setup` found the agent in use.
        return _OFFER.format(command=f"`{hook.folder.command(expect_launcher=True)} ingest --all`")
    for sessions in (_sessions_with_a_transcript(), _oldest_sessions_with_prompts()):
        if any(session not in recorded for session in sessions):
            return _OFFER.format(command=_SLASH_COMMAND)
    return ""


def _recorded_sessions(hook: Hook) -> set[object]:
    """Returns the ids of those that the hooks have seen, such as a script's runs since the install."""
    recorded: set[object] = {hook.event["session"]}
    for path in event_files.spooled(hook.folder):
        recorded.add(_field_of(paths.read_text(path), "session"))
    if hook.db is not None:
        recorded.update(first_import.known_session_ids(hook.db))
    return recorded - {None}


def _sessions_with_a_transcript() -> Iterator[object]:
    top = config.history_dir()
    for folder in paths.names_in(top):
        for name in paths.names_in(os.path.join(top, folder)):
            if name.endswith(_TRANSCRIPT_ENDING):
                yield name.removesuffix(_TRANSCRIPT_ENDING)


def _oldest_sessions_with_prompts() -> Iterator[object]:
    """Yields None for a prompt of a version that named no session. Commands, as `/plugin`, do not count."""
    path = config.prompt_history_path()
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return
    with open(path, encoding="utf-8", errors="replace") as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(_OPENING_LINES)]
    for line in lines:
        typed = _field_of(line, "display")
        if typed and not typed.startswith(("/", "!")):
            yield _field_of(line, "sessionId")


def _field_of(json: str, name: str) -> str | None:
    try:
        parsed = jsontext.loads(json.removeprefix(jsontext.BOM))
    except ValueError:
        return None
    value = parsed.get(name) if isinstance(parsed, dict) else None
    return value if isinstance(value, str) else None
