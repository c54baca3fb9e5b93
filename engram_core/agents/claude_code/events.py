"""Claude Code's hook payloads in, and its hook output out."""

from __future__ import annotations

import os

from engram_core import jsontext
from engram_core.text import storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.shapes import Event

AGENT = "claude-code"

_KINDS: dict[str, Any] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
    "PreCompact": "compact",
    "SessionEnd": "end",
    "PostToolUseFailure": "failure",
}
# These fire the prompt hook too, with no field to tell them apart.
_NOT_PROMPTS = ("<task-notification", "<teammate-message", "/engram:")


def parse(raw: bytes, now: float) -> Event | None:
    """None for anything that is not an event of ours."""
    try:
        payload = jsontext.loads(raw.decode("utf-8-sig", "replace"))
    except ValueError:
        return None
    if not isinstance(payload, dict):
        return None

    def text(name: str) -> str:
        value = payload.get(name)
        return storable(value[:4096]).replace("\0", "") if isinstance(value, str) else ""

    kind = _KINDS.get(text("hook_event_name"))
    if not kind or not text("session_id") or text("prompt").lstrip().startswith(_NOT_PROMPTS):
        return None
    pid = os.environ.get("CLAUDE_PID", "")
    host = int(pid) if pid.isdecimal() and len(pid) < 10 else 0
    event: Event = {
        "kind": kind,
        "agent": AGENT,
        "session": text("session_id"),
        "time": now,
        "detail": (text("source") or text("reason"))[:40],
        "cwd": text("cwd") or launch_folder() or os.getcwd(),
        "transcript": os.path.abspath(os.path.expanduser(path)) if (path := text("transcript_path")) else "",
        "pid": host or None,
        "client": _executable(host),
        "attended": _is_attended(),
    }
    if kind == "prompt":
        event["prompt"] = text("prompt")
    if kind == "failure":
        given, error = payload.get("tool_input"), payload.get("error")
        if payload.get("is_interrupt") or not isinstance(error, str):
            return None
        command = given.get("command") if isinstance(given, dict) else ""
        event["failure"] = (text("tool_name"), command if isinstance(command, str) else "", error)
    return event


def parse_status(raw: bytes) -> tuple[str, str]:
    """The session and the folder in what a status line's command is sent; either may be empty."""
    try:
        payload = jsontext.loads(raw.decode("utf-8-sig", "replace")) if raw.strip() else {}
        session, folder = payload.get("session_id"), payload.get("cwd") or payload["workspace"]["current_dir"]
    except (ValueError, AttributeError, KeyError, TypeError):
        return "", ""
    return storable(str(session or "")), storable(str(folder))


def launch_folder() -> str:
    return os.environ.get("CLAUDE_PROJECT_DIR", "")


def _is_attended() -> bool:
    flag = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    return flag != "0" if flag else not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _executable(pid: int) -> str:
    """No variable names it, and an editor's copy is not on the PATH."""
    try:
        path = os.readlink(f"/proc/{pid}/exe")
    except OSError:
        return ""
    is_claude = os.path.basename(path) in ("claude", "claude.exe") or "/claude/versions/" in path
    return storable(path) if is_claude else ""


def output(event: Event, context: str, banner: str) -> str:
    """`context` goes to the model and `banner` to the user."""
    reply: dict[str, object] = {}
    if context:
        name = next(name for name, kind in _KINDS.items() if kind == event["kind"])
        reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    if banner:
        reply["systemMessage"] = banner
    return jsontext.dumps(reply) + "\n" if reply else ""
