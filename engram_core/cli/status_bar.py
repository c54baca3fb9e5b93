"""The line for Claude Code's status bar. `quick` imports this, so it needs only the standard library."""

from __future__ import annotations

import os
import select

from engram_core.app.statusline import SessionStatus, session_status
from engram_core.text.strings import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.app.core import Core

_STDIN = 0
_STDIN_WAIT = 0.2  # seconds, for a caller that leaves stdin open and sends nothing
_LARGEST_PAYLOAD = 2**20


def line_for_stdin(core: Core) -> str:
    """Returns the line for the session that Claude Code describes on stdin."""
    return line_for(core, status_for_stdin(core))


def status_for_stdin(core: Core, project: str | None = None) -> SessionStatus:
    try:
        payload = _read_payload()
    except OSError:
        return SessionStatus("trouble")
    return session_status(core, payload, project)


def line_for(core: Core, status: SessionStatus) -> str:
    if status.state == "off":
        return "engram: off"
    if status.state == "trouble":
        return f"engram: see `{core.command} status`"
    line = f"engram: {counted(status.memories, 'memory', 'memories')}"
    if status.prompts_to_digest:
        line += f" · digest in {counted(status.prompts_to_digest, 'prompt')}"
    return line


def _read_payload() -> bytes:
    if os.isatty(_STDIN):
        return b""
    if os.name != "nt":  # Windows cannot wait for a pipe
        readable, _, _ = select.select([_STDIN], [], [], _STDIN_WAIT)
        if not readable:
            return b""
    return os.read(_STDIN, _LARGEST_PAYLOAD)
