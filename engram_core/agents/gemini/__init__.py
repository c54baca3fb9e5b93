"""Google's Gemini CLI. Its hooks follow Claude Code's contract, with other names for the events."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import HOOK_TIMEOUT_SECONDS, Basic, host_process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from engram_core.agents.basic import EventKinds
    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.agents.common.protocol import Transcripts
    from engram_core.model.plain import Event

_MATCHERS = {"compact": "manual", "tool": "^(read_file|write_file|replace|run_shell_command)$"}


class Gemini(Basic):
    programs = ("gemini",)
    mcp_names = ("gemini-cli-",)
    leaves_transcripts = True
    resume_command = ("gemini", "--resume")
    event_kinds: ClassVar[EventKinds] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterAgent": "stop",
        "PreCompress": "compact",
        "SessionEnd": "end",
        "AfterTool": "tool",  # `BeforeTool` cannot add context
    }

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        event = super().event(payload, now)
        if event is None:
            return None
        # It announces an automatic compression before every model call, whether or not one follows.
        if event["kind"] == "compact" and payload.get("trigger") == "auto":
            return None
        host = host_process()
        event["pid"] = host.pid
        event["attended"] = not _has_prompt_option(host.arguments)
        if "prompt" in event:
            # What hooks added comes before what the user typed.
            event["prompt"] = event["prompt"].rpartition("</hook_context>")[2]
        return event

    def transcripts(self) -> Transcripts:
        from engram_core.agents.gemini.transcripts import GeminiReader

        return GeminiReader(self.home())

    def home(self) -> str:
        return os.path.join(paths.folder_from("GEMINI_CLI_HOME", "~"), ".gemini")

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Element, mcp_server

        settings_file = os.path.join(self.home(), "settings.json")
        entries: list[Entry] = []
        for name, kind in self.event_kinds.items():
            hook = {
                "name": "engram",
                "type": "command",
                "command": launch.hook_line(self.name, kind),
                "timeout": HOOK_TIMEOUT_SECONDS * 1000,  # in milliseconds
            }
            group: dict[str, object] = {"hooks": [hook]}
            if kind in _MATCHERS:
                group = {"matcher": _MATCHERS[kind], **group}
            entries.append(Element("hooks", settings_file, keys=("hooks", name), value=group))
        entries.append(mcp_server(settings_file, launch))
        return entries


def _has_prompt_option(arguments: list[str]) -> bool:
    """Returns whether Gemini CLI was given its prompt on the command line, as scripts do."""
    options = [argument.partition("=")[0] for argument in arguments]
    return "-p" in options or "--prompt" in options


AGENT = Gemini(name="gemini", label="Gemini CLI")
