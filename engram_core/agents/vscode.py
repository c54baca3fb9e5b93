"""VS Code's chat. Where it runs Claude Code's hooks, it gets the brief; its transcripts are not read."""

from __future__ import annotations

import os
import sys

from engram_core import paths
from engram_core.agents.basic import Basic, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.model.plain import Event


class VsCode(Basic):
    programs = ("code",)
    mcp_names = ("visual-studio-code-",)
    events = (("SessionStart", "start"),)

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        usual = {
            "hook_event_name": field(payload, "hook_event_name") or field(payload, "hookEventName"),
            "session_id": field(payload, "session_id") or field(payload, "sessionId"),
            "cwd": field(payload, "cwd"),
        }
        return super().event(usual, now)

    def home(self) -> str:
        if sys.platform == "darwin":
            settings = os.path.expanduser("~/Library/Application Support")
        else:
            settings = paths.folder_from("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME", "~/.config")
        return os.path.join(settings, "Code", "User")

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Member, rule_file

        server = {"type": "stdio", **launch.server}
        return [
            Member("mcp", os.path.join(self.home(), "mcp.json"), ("servers", "engram"), server),
            rule_file(os.path.expanduser("~/.copilot/instructions/engram.instructions.md"), 'applyTo: "**"'),
        ]


AGENT = VsCode("vscode", "VS Code")
