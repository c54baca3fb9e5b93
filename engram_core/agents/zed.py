"""Zed, through MCP."""

import os
import sys

from engram_core import paths
from engram_core.agents.basic import Basic
from engram_core.agents.common.entries import RULE, Entry, Launch, Member, Section


class Zed(Basic):
    programs = ("zed", "zed-editor")
    mcp_names = ("zed-",)

    def home(self) -> str:
        if os.name == "nt":
            return os.path.join(paths.folder_from("APPDATA", "~"), "Zed")
        variable = "" if sys.platform == "darwin" else "XDG_CONFIG_HOME"
        return os.path.join(paths.folder_from(variable, "~/.config"), "zed")

    def wiring(self, launch: Launch) -> list[Entry]:
        settings = os.path.join(self.home(), "settings.json")
        return [
            Member("mcp", settings, ("context_servers", "engram"), launch.server),
            Section("rule", os.path.join(self.home(), "AGENTS.md"), RULE),
        ]


AGENT = Zed("zed", "Zed")
