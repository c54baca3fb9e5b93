"""What Claude Code's status bar shows. It is asked for as often as a hook runs, so it imports as little."""

from __future__ import annotations

import os
import time

from engram_core import project
from engram_core.agents import CLAUDE_CODE, claude_code
from engram_core.brief import cache
from engram_core.errors import EngramError
from engram_core.store import at_work, identity, inbox, resume
from engram_core.store.connection import DatabaseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from engram_core.app.core import Core
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection

_NOTICES_OF_TROUBLE = (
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


class SessionStatus:
    """Not a dataclass, as that module is slow to import."""

    def __init__(
        self, state: Literal["on", "off", "trouble"], memories: int = 0, prompts_to_digest: int | None = None
    ) -> None:
        self.state = state
        self.memories = memories
        self.prompts_to_digest = prompts_to_digest  # None if no digest is coming


def session_status(core: Core, payload: bytes, typed_project: str | None = None) -> SessionStatus:
    """Returns the status of the session that Claude Code's payload names, by default in its own project.

    It never raises, as the status bar has no room for a reason.
    """
    db = None
    try:
        db = inbox.open_if_current(core.folder)  # unlike `core.db`, it makes nothing and hardly waits
        return _read_status(core, db, payload, typed_project)
    except (DatabaseError, OSError, ValueError):
        return SessionStatus("trouble")
    finally:
        if db is not None:
            db.close()


def _read_status(
    core: Core, db: Connection | None, payload: bytes, typed_project: str | None
) -> SessionStatus:
    settings = core.unchecked_settings
    session, session_folder = claude_code.parse_status(payload)
    place = _place_named(core, typed_project) if db and typed_project else None
    if place is None:
        folder = os.path.expanduser(typed_project or session_folder or ".")
        place = project.locate_session(folder, claude_code.launch_folder())
        if db and not identity.is_excluded(db, place):
            place = at_work.place_of(db, CLAUDE_CODE, session, place)

    prompts = resume.prompts_seen(db, session) if db else 0
    if settings.off or prompts is None:
        return SessionStatus("off")
    if db and identity.is_excluded(db, place):
        return SessionStatus("off")

    brief_source = cache.load(core.folder, db, identity.find(db, place), time.time())
    prompts_to_digest = None
    if prompts and not settings.skip_llm:
        prompts_to_digest = settings.digest_every - prompts % settings.digest_every
    return SessionStatus(
        "trouble" if _has_trouble(core) else "on", brief_source["memories"], prompts_to_digest
    )


def _place_named(core: Core, typed: str) -> Place | None:
    """Returns the place for a project's name or id. Returns None for anything else, such as a folder."""
    from engram_core.app import scope  # only --project needs it

    if os.path.isdir(os.path.expanduser(typed)):
        return None
    try:
        return scope.place_of(core, typed)
    except EngramError:
        return None


def _has_trouble(core: Core) -> bool:
    if core.unchecked_settings.problem:
        return True
    return any(key in _NOTICES_OF_TROUBLE for key in core.notices.standing())
