"""One line for Claude Code's status bar. It runs as often as a hook, so it imports as little."""

from __future__ import annotations

import os
import select
import time

from engram_core import project, settings
from engram_core.agents import claude_code
from engram_core.brief import cache
from engram_core.data_folder import users_folder
from engram_core.store import identity, inbox, resume
from engram_core.store.connection import DatabaseError
from engram_core.system.notices import Notices
from engram_core.text.strings import counted

_PATIENCE = 0.2  # seconds, for a caller that leaves stdin open and sends nothing
_TROUBLE = (
    "environment",
    "worker",
    "settings",
    "capture",
    "paused",
    "failing",
    "parked",
    "cap",
    "transcripts",
)


def for_stdin(folder: str | None) -> tuple[str, dict[str, object]]:
    """The line, and what it was made from. It never fails: the status bar has no room for a reason."""
    try:
        facts = _gather(folder)
    except (DatabaseError, OSError, ValueError):
        facts = {"state": "trouble", "memories": 0, "prompts_to_digest": None}
    if facts["state"] in ("off", "trouble"):
        return "engram: " + ("off" if facts["state"] == "off" else "see `engram status`"), facts
    left = facts["prompts_to_digest"]
    line = "engram: " + counted(int(str(facts["memories"])), "memory", "memories")
    return line + (f" · digest in {counted(int(str(left)), 'prompt')}" if left else ""), facts


def _gather(folder: str | None) -> dict[str, object]:
    has_input = not os.isatty(0) and (os.name == "nt" or select.select([0], [], [], _PATIENCE)[0])
    session, cwd = claude_code.parse_status(os.read(0, 2**20) if has_input else b"")
    chosen, db = settings.load_leniently(), inbox.open_if_current(users_folder())
    place = project.locate_session(os.path.expanduser(folder or cwd or "."), claude_code.launch_folder())
    prompts = resume.prompts_seen(db, session) if db else 0
    if chosen.off or prompts is None or (db and identity.is_excluded(db, place)):
        return {"state": "off", "memories": 0, "prompts_to_digest": None}
    left = chosen.digest_every - prompts % chosen.digest_every
    return {
        "state": "trouble"
        if chosen.problem or Notices(users_folder()).standing().keys() & _TROUBLE
        else "on",
        "memories": cache.load(users_folder(), db, identity.find(db, place), time.time())["memories"],
        "prompts_to_digest": left if prompts and not chosen.skip_llm else None,
    }
