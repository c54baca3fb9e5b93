"""Cline, which reaches Engram only through MCP."""

from engram_core import paths
from engram_core.agents.basic import Basic
from engram_core.agents.common.entries import Entry, Launch, mcp_server, rule_file


class Cline(Basic):
    programs = ("cline",)
    mcp_names = ("cline-",)

    def home(self) -> str:
        return paths.folder_from("CLINE_DIR", "~/.cline")

    def wiring(self, launch: Launch) -> list[Entry]:
        data_dir = paths.folder_from("CLINE_DATA_DIR", f"{self.home()}/data")
        usual_mcp_file = f"{data_dir}/settings/cline_mcp_settings.json"
        mcp_file = paths.folder_from("CLINE_MCP_SETTINGS_PATH", usual_mcp_file)
        return [
            mcp_server(mcp_file, launch),
            rule_file(f"{self.home()}/rules/engram.md"),
        ]


AGENT = Cline(name="cline", label="Cline")
