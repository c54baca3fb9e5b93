"""Pi, through MCP."""

import os

from engram_core import paths
from engram_core.agents.basic import Basic
from engram_core.agents.common.entries import RULE, Entry, Launch, Section, mcp_server


class Pi(Basic):
    programs = ("pi",)
    mcp_names = ("pi-",)

    def home(self) -> str:
        return paths.folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")

    def wiring(self, launch: Launch) -> list[Entry]:
        # It reads only the first of these, so a new file must not hide the user's.
        rules = [os.path.join(self.home(), name) for name in ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")]
        return [
            # Or its tools would not be declared to the model.
            mcp_server(os.path.join(self.home(), "mcp.json"), launch, exposure="direct"),
            Section("rule", next(filter(os.path.exists, rules), rules[1]), RULE),
        ]


AGENT = Pi("pi", "Pi")
