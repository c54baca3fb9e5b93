"""Reads `history.jsonl`, in which Claude Code keeps what was typed for longer than it keeps transcripts.

A line has the text, its time in milliseconds, the folder that Claude Code was started in and, except in
early versions, the session's id. Pasted text stands beside it, or in a file of the paste cache.
"""

import os
import re
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from engram_core import paths
from engram_core.agents.claude_code import config
from engram_core.agents.claude_code.prompts import is_built_in_command
from engram_core.agents.common import jsonlines
from engram_core.agents.common.fields import Json
from engram_core.agents.common.slugs import slug_of
from engram_core.model import authorship
from engram_core.model.transcript import Speech
from engram_core.text.regexes import regex

_MILLISECONDS = 1000
_EARLIEST = 10**9  # in seconds; a time before 2001 is no time
_LATEST = 10**11
_LONGEST_FOLDER = 4096
_LONGEST_SLUG = 200
_LARGEST_PASTE = 2**22

_SESSION_ID = regex(r"[\w-]{1,100}", re.ASCII)
# "/review 12" is a command, and "/etc/hosts is wrong" is a prompt.
_COMMAND = regex(r"/([\w:-]+)(?:\s+(.*))?", re.DOTALL)
_PASTE_MARK = regex(r"\[(?:Pasted text|\.\.\.Truncated text) #(\d{1,9})(?: \+\d+ lines)?(?:\.\.\.)?\]")
_PASTE_HASH = regex(r"[0-9a-f]{1,64}")
_ENGRAMS_COMMANDS = frozenset({"forget", "ingest", "patterns", "recall", "reflect", "remember"})
_NEW_SESSION_COMMANDS = ("/clear", "/exit", "/quit", "/new", "/resume")


@dataclass(frozen=True, slots=True)
class Typed:
    """One line of the history. It is not redacted."""

    text: str
    time: float
    folder: str
    session: str  # empty in early versions
    pastes: Json  # by their number in the text

    @property
    def ends_session(self) -> bool:
        return self.text in _NEW_SESSION_COMMANDS


@dataclass
class PromptHistory:
    typed: list[Typed] = field(default_factory=list)  # oldest first
    skipped_lines: int = 0


def path() -> Path:
    return Path(config.prompt_history_path())


def read(leave_out: Container[str]) -> PromptHistory:
    """Returns what was typed in all sessions but those with these ids. Raises OSError if it is unreadable."""
    history = PromptHistory()
    if not path().is_file():
        return history
    for line in jsonlines.read_objects(path()):
        if line is None:
            history.skipped_lines += 1
        elif (typed := _typed_in(line)) and typed.session not in leave_out:
            history.typed.append(typed)
    history.typed.sort(key=lambda typed: typed.time)
    return history


def _typed_in(line: Json) -> Typed | None:
    text = line.get("display")
    timestamp = line.get("timestamp")
    folder = line.get("project")
    session = line.get("sessionId") or ""
    pastes = line.get("pastedContents")
    if not (isinstance(text, str) and isinstance(folder, str) and isinstance(session, str)):
        return None
    if not isinstance(timestamp, int | float) or not _EARLIEST <= timestamp // _MILLISECONDS < _LATEST:
        return None
    if not 0 < len(folder) <= _LONGEST_FOLDER or "\0" in folder:
        return None
    if session and not _SESSION_ID.fullmatch(session):
        return None
    time = timestamp / _MILLISECONDS
    return Typed(text.strip(), time, folder, session, pastes if isinstance(pastes, dict) else {})


def speech_in(typed: Typed) -> Speech | None:
    """Returns None for what asks no work of the agent: a shell command, or one of the client or of Engram."""
    if not typed.text or typed.text.startswith("!"):
        return None
    command = _COMMAND.fullmatch(typed.text)
    if command and not _is_for_the_agent(name=command[1], arguments=command[2]):
        return None
    text = _PASTE_MARK.sub(lambda mark: _paste_for(mark, typed.pastes), typed.text)
    return authorship.message("command" if command else "prompt", text)


def _is_for_the_agent(name: str, arguments: str | None) -> bool:
    if is_built_in_command(name) or name in _ENGRAMS_COMMANDS or name.startswith("engram:"):
        return False
    return bool(arguments) or ":" in name  # a bare name is likelier to be one of the client's own


def _paste_for(mark: re.Match[str], pastes: Json) -> str:
    """Returns the pasted text as a transcript has it, or the mark itself if that text is gone."""
    paste = pastes.get(mark[1])
    if not isinstance(paste, dict) or paste.get("type") != "text":
        return mark[0]
    content = paste.get("content") or _cached_paste(paste.get("contentHash"))
    if not content or not isinstance(content, str):
        return mark[0]
    return f'<pasted_content id="{mark[1]}">\n{content}\n</pasted_content id="{mark[1]}">'


def _cached_paste(content_hash: object) -> str:
    if not isinstance(content_hash, str) or not _PASTE_HASH.fullmatch(content_hash):
        return ""
    file = os.path.join(paths.claude_dir(), "paste-cache", f"{content_hash}.txt")
    try:
        return paths.read_bytes(file, _LARGEST_PASTE).decode("utf-8", "replace")
    except OSError:
        return ""


def transcript_path(folder: str, session_id: str) -> Path:
    """Returns where the session's transcript was."""
    return Path(config.history_dir(), slug_of(folder)[:_LONGEST_SLUG], f"{session_id}.jsonl")
