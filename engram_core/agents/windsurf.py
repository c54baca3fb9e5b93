"""Windsurf, now Devin Desktop, which reaches Engram only through MCP.

Its agent Devin Local has the settings of Devin's command line. Cascade, its earlier agent, has its own.
"""

import os

from engram_core import paths
from engram_core.agents.basic import Basic
from engram_core.agents.common.entries import RULE, Entry, Launch, Section, mcp_server


class Windsurf(Basic):
    programs = ("windsurf", "devin")
    mcp_names = ("windsurf-",)

    def home(self) -> str:
        return _cascades_folder() if os.path.isdir(_cascades_folder()) else _devins_folder()

    def wiring(self, launch: Launch) -> list[Entry]:
        entries: list[Entry] = [
            mcp_server(os.path.join(_devins_folder(), "mcp_config.json"), launch),
            Section("rule", os.path.join(_devins_folder(), "AGENTS.md"), RULE),
        ]
        if os.path.isdir(_cascades_folder()):
            entries += [
                mcp_server(os.path.join(_cascades_folder(), "mcp_config.json"), launch),
                Section("rule", os.path.join(_cascades_folder(), "memories", "global_rules.md"), RULE),
            ]
        return entries


def _devins_folder() -> str:
    variable = "APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME"
    return os.path.join(paths.folder_from(variable, "~/.config"), "devin")


def _cascades_folder() -> str:
    return os.path.join(os.path.expanduser("~"), ".codeium", "windsurf")


AGENT = Windsurf(name="windsurf", label="Windsurf")
