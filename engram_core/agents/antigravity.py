"""Google's Antigravity. Its one hook runs before each model call, and the first of a turn gets the brief."""

from __future__ import annotations

import os

from engram_core.agents.basic import HOOK_TIMEOUT_SECONDS, Basic, first_workspace_folder, text_field
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from engram_core.agents.basic import EventKinds
    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.model.plain import Event


class Antigravity(Basic):
    programs = ("agy", "antigravity")
    mcp_names = ("antigravity-",)
    event_kinds: ClassVar[EventKinds] = {"PreInvocation": "start"}
    silence = "{}\n"

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        folder = first_workspace_folder(payload.get("workspacePaths"))
        is_first_call = not payload.get("invocationNum")
        if not is_first_call or not folder:
            return None
        standard_payload = {
            "hook_event_name": "PreInvocation",
            "session_id": text_field(payload, "conversationId"),
            "cwd": folder,
        }
        event = super().event(standard_payload, now)
        if event is not None:
            event["mute"] = True
        return event

    def output(self, event: Event, context: str, banner: str) -> str:
        if not context:
            return ""
        return jsontext.dumps({"injectSteps": [{"ephemeralMessage": context}]}) + "\n"

    def home(self) -> str:
        usual = os.path.expanduser("~/.gemini/antigravity")
        for folder in (usual, f"{usual}-cli", f"{usual}-ide"):
            if os.path.isdir(folder):
                return folder
        return usual

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Member, mcp_server, rule_file

        config = os.path.join(os.path.expanduser("~"), ".gemini", "config")
        hooks_file = os.path.join(config, "hooks.json")
        hook = {"type": "command", "command": launch.line("hook", self.name), "timeout": HOOK_TIMEOUT_SECONDS}
        return [
            Member("hooks", hooks_file, keys=("engram",), value={"PreInvocation": [hook]}),
            mcp_server(os.path.join(config, "mcp_config.json"), launch),
            rule_file(f"{config}/rules/engram.md", front_matter="trigger: always_on"),
        ]


AGENT = Antigravity(name="antigravity", label="Antigravity")
