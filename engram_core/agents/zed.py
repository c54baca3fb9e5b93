"""Zed, which reaches Engram only through MCP."""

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
        if sys.platform == "darwin":
            return os.path.abspath(os.path.expanduser("~/.config/zed"))
        return os.path.join(paths.folder_from("XDG_CONFIG_HOME", "~/.config"), "zed")

    def wiring(self, launch: Launch) -> list[Entry]:
        settings_file = os.path.join(self.home(), "settings.json")
        return [
            Member("mcp", settings_file, keys=("context_servers", "engram"), value=launch.server),
            Section("rule", os.path.join(self.home(), "AGENTS.md"), RULE),
        ]


AGENT = Zed(name="zed", label="Zed")
