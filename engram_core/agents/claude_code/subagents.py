"""Finds the transcripts of a Claude Code session's subagents.

Since Claude Code 2.1 they are in `SESSION/subagents/`. Before that they lay beside the session's own.
"""

import os
from functools import cache, lru_cache
from pathlib import Path

from engram_core.text.regexes import regex

_SESSION_ID = regex(rb'"sessionId": ?"([^"]+)"')
_BYTES_SEARCHED_FOR_SESSION_ID = 2**18
_DEEPEST_NESTING = 3  # how many folders above a file `subagents` is looked for


def is_subagent_file(path: Path) -> bool:
    if path.name.startswith("agent-"):
        return True
    if "subagents" not in path.parts:  # the usual case, which needs no look at each parent
        return False
    for folder in path.parents[:_DEEPEST_NESTING]:
        if folder.name == "subagents" and Path(f"{folder.parent}.jsonl").exists():
            return True
    return False


def files_of(transcript: Path) -> list[Path]:
    """Returns the transcripts of the subagents that the session started."""
    project_dir = str(transcript.parent)
    session_id = transcript.stem
    files = []
    for folder, _, names in os.walk(os.path.join(project_dir, session_id, "subagents")):
        files += _subagent_files_among(names, folder)
    for file in _subagent_files_in(project_dir, os.stat(project_dir).st_mtime_ns):
        if _parent_session_id(file) == session_id:
            files.append(file)
    return sorted(Path(file) for file in files)


def _subagent_files_among(names: list[str], folder: str) -> list[str]:
    files = []
    for name in names:
        if not name.startswith("agent-") or not name.endswith(".jsonl"):
            continue
        if name.startswith("agent-acompact"):  # a compaction's file is a copy of its parent's history
            continue
        files.append(os.path.join(folder, name))
    return files


@lru_cache(maxsize=64)
def _subagent_files_in(folder: str, changed_at: int) -> list[str]:
    """Returns the subagents' files directly in the folder.

    A folder can hold thousands of sessions, and each of them asks. `changed_at` is only the cache's key.
    """
    return _subagent_files_among(os.listdir(folder), folder)


@cache
def _parent_session_id(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        match = _SESSION_ID.search(file.read(_BYTES_SEARCHED_FOR_SESSION_ID))
    return match[1].decode(errors="replace") if match else ""
