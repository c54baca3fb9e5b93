"""Claude Code. Its hooks come with the plugin."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import Basic, field
from engram_core.text import jsontext
from engram_core.text.strings import storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.agents.common.protocol import Transcripts
    from engram_core.model.plain import Event

# These fire the prompt hook too, with no field to tell them apart.
_NOT_PROMPTS = ("<task-notification", "<teammate-message", "/engram:")


class ClaudeCode(Basic):
    programs = ("claude",)
    mcp_names = ("claude-code-",)
    leaves_transcripts = True
    events = (
        ("SessionStart", "start"),
        ("UserPromptSubmit", "prompt"),
        ("Stop", "stop"),
        ("PreCompact", "compact"),
        ("SessionEnd", "end"),
        ("PostToolUseFailure", "failure"),
    )

    def sender(self, payload: dict[str, Any]) -> str:
        """Not by the variables of an editor's terminal, in which the real Claude Code runs too."""
        if "cursor_version" in payload or os.environ.get("CURSOR_VERSION"):
            from engram_core.agents import cursor

            return "" if cursor.has_own_hooks() else cursor.AGENT.name
        is_stamped = "timestamp" in payload and not os.environ.get("CLAUDECODE")
        in_vscode = "sessionId" in payload or "GitHub.copilot-chat" in field(payload, "transcript_path")
        return "vscode" if in_vscode or is_stamped else self.name

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        event = super().event(payload, now)
        if event is None or field(payload, "prompt").lstrip().startswith(_NOT_PROMPTS):
            return None
        pid = os.environ.get("CLAUDE_PID", "")
        host = int(pid) if pid.isdecimal() and len(pid) < 10 else 0
        event["pid"], event["client"], event["attended"] = host or None, _executable(host), _is_attended()
        event["launched_in"] = launch_folder()
        if event["kind"] == "failure":
            given, error = payload.get("tool_input"), payload.get("error")
            if payload.get("is_interrupt") or not isinstance(error, str):
                return None
            command = given.get("command") if isinstance(given, dict) else ""
            event["failure"] = (
                field(payload, "tool_name"),
                command if isinstance(command, str) else "",
                error,
            )
        return event

    def transcripts(self) -> Transcripts:
        from engram_core.agents.claude_code import transcripts

        return transcripts

    def home(self) -> str:
        return paths.claude_dir()

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.claude_code import config
        from engram_core.agents.common.entries import Member, mcp_server

        state = os.path.join(paths.folder_from("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
        status_line = {"type": "command", "command": launch.line("statusline")}
        return [
            mcp_server(state, launch, type="stdio"),
            Member("statusline", config.settings_path(), ("statusLine",), status_line),
        ]


AGENT = ClaudeCode("claude-code", "Claude Code")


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
