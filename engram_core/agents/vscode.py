"""VS Code's chat. It gets the brief if it runs Claude Code's hooks. Its transcripts are not read."""

from __future__ import annotations

import os
import sys

from engram_core import paths
from engram_core.agents.basic import Basic, text_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from engram_core.agents.basic import EventKinds
    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.model.plain import Event

# Copilot CLI reads the same folder of instructions. It has the brief from a hook, or else lacks the tools.
_BEFORE_RULE = '---\napplyTo: "**"\n---\nThis is for the chat in VS Code. In Copilot CLI, ignore it.\n\n'


class VsCode(Basic):
    programs = ("code",)
    mcp_names = ("visual-studio-code-",)
    event_kinds: ClassVar[EventKinds] = {"SessionStart": "start"}

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        # Its fields come in either spelling.
        standard_payload = {
            "hook_event_name": text_field(payload, "hook_event_name") or text_field(payload, "hookEventName"),
            "session_id": text_field(payload, "session_id") or text_field(payload, "sessionId"),
            "cwd": text_field(payload, "cwd"),
        }
        return super().event(standard_payload, now)

    def home(self) -> str:
        if sys.platform == "darwin":
            config_dir = os.path.expanduser("~/Library/Application Support")
        elif os.name == "nt":
            config_dir = paths.folder_from("APPDATA", "~/.config")
        else:
            config_dir = paths.folder_from("XDG_CONFIG_HOME", "~/.config")
        return os.path.join(config_dir, "Code", "User")

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import RULE, Member, OwnFile

        mcp_file = os.path.join(self.home(), "mcp.json")
        instructions_file = os.path.expanduser("~/.copilot/instructions/engram.instructions.md")
        return [
            Member("mcp", mcp_file, keys=("servers", "engram"), value={"type": "stdio", **launch.server}),
            OwnFile("rule", os.path.normpath(instructions_file), _BEFORE_RULE + RULE),
        ]


AGENT = VsCode(name="vscode", label="VS Code")
