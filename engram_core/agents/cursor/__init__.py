"""Cursor, the editor and its command line. It can also run Claude Code's hooks, with its own payloads."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import HOOK_TIMEOUT_SECONDS, Basic, first_workspace_folder, text_field
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from engram_core.agents.basic import EventKinds
    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.agents.common.protocol import Transcripts
    from engram_core.model.plain import Event

_CUED_TOOLS = "Read|Write|Delete|Shell"


class Cursor(Basic):
    programs = ("cursor", "cursor-agent")
    mcp_names = ("cursor-",)
    leaves_transcripts = True
    resume_command = ("cursor-agent", "--resume")
    resume_limit = "If the chat began in the editor, open it from the editor's chat history instead."
    event_kinds: ClassVar[EventKinds] = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "stop": "stop",
        "preCompact": "compact",
        "sessionEnd": "end",
        "postToolUse": "tool",  # the reply to `preToolUse` is a decision about the call
    }
    silence = "{}\n"

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        standard_payload = {
            **payload,
            "hook_event_name": _own_event_name(text_field(payload, "hook_event_name")),
            "session_id": text_field(payload, "conversation_id") or text_field(payload, "session_id"),
            "cwd": _session_folder(payload),
        }
        event = super().event(standard_payload, now)
        if event is None:
            return None
        is_subagent = "subagents" in event["transcript"].split(os.sep)[-2:]
        if event["kind"] == "tool":
            event["call"]["cwd"] = text_field(payload, "cwd") or event["call"]["cwd"]
            event["subagent"] = os.path.basename(event["transcript"]) if is_subagent else ""
        elif is_subagent:
            return None
        event["attended"] = not payload.get("is_background_agent")
        event["mute"] = True
        event["deaf"] = event["kind"] == "prompt"  # its reply can only let the prompt pass or stop it
        return event

    def output(self, event: Event, context: str, banner: str) -> str:
        if not context:
            return ""
        return jsontext.dumps({"additional_context": context}) + "\n"

    def transcripts(self) -> Transcripts:
        from engram_core.agents.cursor.transcripts import CursorReader

        return CursorReader(self.home())

    def home(self) -> str:
        return os.path.join(os.path.expanduser("~"), ".cursor")

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Element, Required, mcp_server

        entries: list[Entry] = [Required("hooks", _hooks_file(), keys=("version",), value=1)]
        for name, kind in self.event_kinds.items():
            hook = {"command": launch.hook_line(self.name, kind), "timeout": HOOK_TIMEOUT_SECONDS}
            if kind == "tool":
                hook["matcher"] = _CUED_TOOLS
            entries.append(Element("hooks", _hooks_file(), keys=("hooks", name), value=hook))
        entries.append(mcp_server(os.path.join(self.home(), "mcp.json"), launch))
        return entries


AGENT = Cursor(name="cursor", label="Cursor")


def has_own_hooks() -> bool:
    """Returns whether Cursor's own hooks run Engram, whose path may be in quotes there."""
    hooks = paths.read_text(_hooks_file())
    return f"engram hook {AGENT.name}" in hooks or f"engram' hook {AGENT.name}" in hooks


def _hooks_file() -> str:
    return os.path.join(AGENT.home(), "hooks.json")


def _own_event_name(name: str) -> str:
    """Returns Cursor's name for an event that may come in Claude Code's spelling."""
    if name == "UserPromptSubmit":
        return "beforeSubmitPrompt"
    return name[:1].lower() + name[1:]


def _session_folder(payload: dict[str, Any]) -> str:
    return (
        first_workspace_folder(payload.get("workspace_roots"))
        or text_field(payload, "cwd")
        or os.environ.get("CURSOR_PROJECT_DIR")
        or os.path.expanduser("~")
    )
