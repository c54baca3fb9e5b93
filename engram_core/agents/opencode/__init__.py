"""OpenCode. It has plugins in place of hooks, so a small one passes its events on."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import Basic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.agents.common.protocol import Transcripts
    from engram_core.model.plain import Event


class OpenCode(Basic):
    programs = ("opencode",)
    mcp_names = ("opencode-",)
    leaves_transcripts = True
    events = tuple((kind, kind) for kind in ("start", "prompt", "stop", "compact", "end"))

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        if event := super().event(payload, now):
            event["pid"] = pid if type(pid := payload.get("pid")) is int and 0 < pid < 2**31 else None
            event["attended"] = payload.get("attended") is not False
            event["mute"] = payload.get("mute") is True
            event["transcript"] = os.path.join(_database(), event["session"])
        return event

    def transcripts(self) -> Transcripts:
        from engram_core.agents.opencode.transcripts import Sessions

        return Sessions(_data_folder(), _database())

    def home(self) -> str:
        return os.path.join(paths.folder_from("XDG_CONFIG_HOME", "~/.config"), "opencode")

    def wiring(self, launch: Launch) -> list[Entry]:
        import json

        from engram_core.agents.common.entries import Member, OwnFile

        plugin = paths.read_text(os.path.join(os.path.dirname(__file__), "plugin.js"))
        plugin = plugin.replace('["engram"]', json.dumps(launch.argv), 1) + "\n"
        configs = [os.path.join(self.home(), f"opencode.{ending}") for ending in ("jsonc", "json")]
        with_ours = (path for path in configs if '"engram"' in paths.read_text(path))
        config = next(with_ours, "") or next(filter(os.path.exists, configs), configs[1])
        return [
            OwnFile("hooks", os.path.join(self.home(), "plugins", "engram-memory.js"), plugin),
            Member("mcp", config, ("mcp", "engram"), {"type": "local", "command": [*launch.argv, "mcp"]}),
        ]


def _data_folder() -> str:
    return os.path.join(paths.folder_from("XDG_DATA_HOME", "~/.local/share"), "opencode")


def _database() -> str:
    return os.path.join(_data_folder(), os.environ.get("OPENCODE_DB") or "opencode.db")


AGENT = OpenCode("opencode", "OpenCode")
