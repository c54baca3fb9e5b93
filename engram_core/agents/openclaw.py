"""OpenClaw, through MCP. The rule is a skill, as its AGENTS.md often lies in a repository."""

from engram_core import paths
from engram_core.agents.basic import Basic
from engram_core.agents.common.entries import Entry, Launch, Member, rule_file

_SKILL = "name: engram\ndescription: Use when a coding task starts or stops, to carry on from earlier work."


class OpenClaw(Basic):
    programs = ("openclaw",)
    mcp_names = ("openclaw-",)

    def home(self) -> str:
        return paths.folder_from("OPENCLAW_STATE_DIR", paths.folder_from("OPENCLAW_HOME", "~") + "/.openclaw")

    def wiring(self, launch: Launch) -> list[Entry]:
        config = paths.folder_from("OPENCLAW_CONFIG_PATH", f"{self.home()}/openclaw.json")
        return [
            Member("mcp", config, ("mcp", "servers", "engram"), launch.server, json5=True),
            rule_file(f"{self.home()}/skills/engram/SKILL.md", _SKILL),
        ]


AGENT = OpenClaw("openclaw", "OpenClaw")
