"""Google's Antigravity. Its one hook runs before each model call, and the first of a turn gets the brief."""

from __future__ import annotations

import os

from engram_core.agents.basic import Basic, field, first_folder
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.model.plain import Event


class Antigravity(Basic):
    programs = ("agy", "antigravity")
    mcp_names = ("antigravity-",)
    events = (("PreInvocation", "start"),)
    silence = "{}\n"

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        folder = first_folder(payload.get("workspacePaths"))
        if payload.get("invocationNum") or not folder:
            return None
        usual = {
            "hook_event_name": "PreInvocation",
            "session_id": field(payload, "conversationId"),
            "cwd": folder,
        }
        event = super().event(usual, now)
        return event and {**event, "mute": True}

    def output(self, event: Event, context: str, banner: str) -> str:
        return jsontext.dumps({"injectSteps": [{"ephemeralMessage": context}]}) + "\n" if context else ""

    def home(self) -> str:
        folders = [os.path.expanduser(f"~/.gemini/antigravity{kind}") for kind in ("", "-cli", "-ide")]
        return next(filter(os.path.isdir, folders), folders[0])

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Member, mcp_server, rule_file

        config = os.path.join(os.path.expanduser("~"), ".gemini", "config")
        hook = {"type": "command", "command": launch.line("hook", self.name), "timeout": 10}
        return [
            Member("hooks", os.path.join(config, "hooks.json"), ("engram",), {"PreInvocation": [hook]}),
            mcp_server(os.path.join(config, "mcp_config.json"), launch),
            rule_file(f"{config}/rules/engram.md", "trigger: always_on"),
        ]


AGENT = Antigravity("antigravity", "Antigravity")
