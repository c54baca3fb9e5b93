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
        if event["kind"] != "tool":  # that is not recorded
            host = host_process(may_run_ps=True)
            event["pid"] = host.pid
            event["attended"] = not host.has_prompt_option() and not _is_in_ci()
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


def _is_in_ci() -> bool:
    """Returns whether a variable is set with which Gemini CLI runs headless, whatever its arguments."""
    return "true" in (os.environ.get("CI"), os.environ.get("GITHUB_ACTIONS"))


AGENT = Gemini(name="gemini", label="Gemini CLI")
