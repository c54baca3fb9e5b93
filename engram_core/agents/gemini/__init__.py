"""Google's Gemini CLI."""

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


class Gemini(Basic):
    programs = ("gemini",)
    mcp_names = ("gemini-cli-",)
    leaves_transcripts = True
    events = (
        ("SessionStart", "start"),
        ("BeforeAgent", "prompt"),
        ("AfterAgent", "stop"),
        ("PreCompress", "compact"),
        ("SessionEnd", "end"),
    )

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        event = super().event(payload, now)
        # It announces an automatic compression before every model call, whether or not one follows.
        if event is None or (event["kind"] == "compact" and payload.get("trigger") == "auto"):
            return None
        event["pid"], arguments = host_process()
        event["attended"] = not any(word.partition("=")[0] in ("-p", "--prompt") for word in arguments)
        if "prompt" in event:
            event["prompt"] = event["prompt"].rpartition("</hook_context>")[2]
        return event

    def transcripts(self) -> Transcripts:
        from engram_core.agents.gemini.transcripts import Chats

        return Chats(self.home())

    def home(self) -> str:
        return os.path.join(paths.folder_from("GEMINI_CLI_HOME", "~"), ".gemini")

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Element, mcp_server

        path = os.path.join(self.home(), "settings.json")
        hook = {"name": "engram", "type": "command", "command": launch.line("hook", self.name)}
        group = {"hooks": [{**hook, "timeout": 10_000}]}  # milliseconds
        return [
            *(
                Element(
                    "hooks",
                    path,
                    ("hooks", name),
                    {"matcher": "manual", **group} if kind == "compact" else group,
                )
                for name, kind in self.events
            ),
            mcp_server(path, launch),
        ]


AGENT = Gemini("gemini", "Gemini CLI")
