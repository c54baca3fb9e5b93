"""OpenClaw, which reaches Engram only through MCP.

The rule is installed as a skill, because OpenClaw's AGENTS.md often lies in a repository.
"""

from engram_core import paths
from engram_core.agents.basic import Basic
from engram_core.agents.common.entries import Entry, Launch, Member, rule_file

_SKILL_FRONT_MATTER = (
    "name: engram\ndescription: Use when a coding task starts or stops, to carry on from earlier work."
)


class OpenClaw(Basic):
    programs = ("openclaw",)
    mcp_names = ("openclaw-",)

    def home(self) -> str:
        users_home = paths.folder_from("OPENCLAW_HOME", "~")
        return paths.folder_from("OPENCLAW_STATE_DIR", f"{users_home}/.openclaw")

    def wiring(self, launch: Launch) -> list[Entry]:
        config_file = paths.folder_from("OPENCLAW_CONFIG_PATH", f"{self.home()}/openclaw.json")
        return [
            Member("mcp", config_file, keys=("mcp", "servers", "engram"), value=launch.server, json5=True),
            rule_file(f"{self.home()}/skills/engram/SKILL.md", front_matter=_SKILL_FRONT_MATTER),
        ]


AGENT = OpenClaw(name="openclaw", label="OpenClaw")
