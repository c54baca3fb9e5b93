"""Cursor, the editor and its command line. It can also run Claude Code's hooks, with its own payloads."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import Basic, field, first_folder
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.agents.common.protocol import Transcripts
    from engram_core.model.plain import Event

_IN_CLAUDES_SPELLING = {"UserPromptSubmit": "beforeSubmitPrompt"}


class Cursor(Basic):
    programs = ("cursor", "cursor-agent")
    mcp_names = ("cursor-",)
    leaves_transcripts = True
    events = (
        ("sessionStart", "start"),
        ("beforeSubmitPrompt", "prompt"),
        ("stop", "stop"),
        ("preCompact", "compact"),
        ("sessionEnd", "end"),
    )
    silence = "{}\n"

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        name = field(payload, "hook_event_name")
        folder = first_folder(payload.get("workspace_roots")) or field(payload, "cwd")
        usual = {
            "hook_event_name": _IN_CLAUDES_SPELLING.get(name) or name[:1].lower() + name[1:],
            "session_id": field(payload, "conversation_id") or field(payload, "session_id"),
            "cwd": folder or os.environ.get("CURSOR_PROJECT_DIR") or os.path.expanduser("~"),
        }
        event = super().event({**payload, **usual}, now)
        if event is None or "subagents" in event["transcript"].split(os.sep)[-2:]:
            return None
        event["attended"], event["mute"] = not payload.get("is_background_agent"), True
        return event

    def output(self, event: Event, context: str, banner: str) -> str:
        goes_on = {"continue": True} if event["kind"] == "prompt" else {}
        return jsontext.dumps({**goes_on, "additional_context": context}) + "\n" if context else ""

    def transcripts(self) -> Transcripts:
        from engram_core.agents.cursor.transcripts import Conversations

        return Conversations(self.home())

    def home(self) -> str:
        return os.path.join(os.path.expanduser("~"), ".cursor")

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Element, Required, mcp_server

        hook = {"command": launch.line("hook", self.name), "timeout": 10}
        return [
            Required("hooks", _hooks_file(), ("version",), 1),
            *(Element("hooks", _hooks_file(), ("hooks", name), hook) for name, _ in self.events),
            mcp_server(os.path.join(self.home(), "mcp.json"), launch),
        ]


AGENT = Cursor("cursor", "Cursor")


def _hooks_file() -> str:
    return os.path.join(AGENT.home(), "hooks.json")


def has_own_hooks() -> bool:
    hooks = paths.read_text(_hooks_file())
    return any(f"engram{quote} hook {AGENT.name}" in hooks for quote in ("", "'"))
