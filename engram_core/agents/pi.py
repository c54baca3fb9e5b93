"""Pi, which reaches Engram only through MCP."""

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
        return [
            # Without direct exposure, Pi does not declare the tools to the model.
            mcp_server(os.path.join(self.home(), "mcp.json"), launch, exposure="direct"),
            Section("rule", self._rules_file(), RULE),
        ]

    def _rules_file(self) -> str:
        """Returns the file to add the rule to.

        Pi reads only the first of these files that exists, so a new one must not hide the user's.
        """
        for name in ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md"):
            path = os.path.join(self.home(), name)
            if os.path.exists(path):
                return path
        return os.path.join(self.home(), "AGENTS.md")


AGENT = Pi(name="pi", label="Pi")
