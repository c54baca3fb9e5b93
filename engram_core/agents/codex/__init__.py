"""OpenAI's Codex. Its hooks follow Claude Code's contract, and run once the user has trusted them there."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import Basic, host_process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.agents.common.protocol import Transcripts
    from engram_core.model.plain import Event


class Codex(Basic):
    programs = ("codex",)
    mcp_names = ("codex-",)
    leaves_transcripts = True
    events = (
        ("SessionStart", "start"),
        ("UserPromptSubmit", "prompt"),
        ("Stop", "stop"),
        ("PreCompact", "compact"),
        ("SessionEnd", "end"),
    )

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        event = super().event(payload, now)
        if event is None or payload.get("agent_id"):  # a subagent's, under its parent's id
            return None
        event["pid"], event["attended"] = host_process()[0], not _was_exec(event["transcript"])
        return event

    def transcripts(self) -> Transcripts:
        from engram_core.agents.codex.transcripts import Rollouts

        return Rollouts(self.home())

    def home(self) -> str:
        return paths.folder_from("CODEX_HOME", "~/.codex")

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Element, Member

        hook = {"type": "command", "command": launch.line("hook", self.name)}
        return [
            *(
                # It allows the last hook three seconds at most.
                Element("hooks", self._hooks, ("hooks", name), {"hooks": [{**hook, "timeout": seconds}]})
                for name, kind in self.events
                for seconds in [3 if kind == "end" else 10]
            ),
            Member("mcp", self._config, ("mcp_servers", "engram"), launch.server),
        ]

    def obstacle(self) -> str:
        """Codex notes each hook that the user has trusted, by its event and its place in the list."""
        hooks = paths.read_text(self._hooks).partition('"SessionStart"')[2].partition(f"hook {self.name}")[0]
        place = max(hooks.count('"hooks"') - 1, 0)
        if f"hooks.json:session_start:{place}:0" in paths.read_text(self._config):
            return ""
        return "Codex runs new hooks once you trust them: start it and accept, or use /hooks there"

    @property
    def _hooks(self) -> str:
        return os.path.join(self.home(), "hooks.json")

    @property
    def _config(self) -> str:
        return os.path.join(self.home(), "config.toml")


def _was_exec(transcript: str) -> bool:
    try:
        with open(transcript, "rb") as file:
            return b'"source":"exec"' in file.readline(4096)
    except OSError:
        return False


AGENT = Codex("codex", "Codex")
