"""Windsurf, which reaches Engram only through MCP."""

import os

from engram_core.agents.basic import Basic
from engram_core.agents.common.entries import RULE, Entry, Launch, Section, mcp_server


class Windsurf(Basic):
    programs = ("windsurf",)
    mcp_names = ("windsurf-",)

    def home(self) -> str:
        return os.path.join(os.path.expanduser("~"), ".codeium", "windsurf")

    def wiring(self, launch: Launch) -> list[Entry]:
        return [
            mcp_server(os.path.join(self.home(), "mcp_config.json"), launch),
            Section("rule", os.path.join(self.home(), "memories", "global_rules.md"), RULE),
        ]


AGENT = Windsurf(name="windsurf", label="Windsurf")
