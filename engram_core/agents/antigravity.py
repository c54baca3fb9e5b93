"""Google's Antigravity. Its one hook runs before each model call, and the first of a turn gets the brief."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import (
    HOOK_TIMEOUT_SECONDS,
    PROCESSES,
    Basic,
    first_workspace_folder,
    host_process,
    text_field,
)
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from engram_core.agents.basic import EventKinds
    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.model.plain import Event


class Antigravity(Basic):
    programs = ("agy", "antigravity")
    mcp_names = ("antigravity-",)
    event_kinds: ClassVar[EventKinds] = {"PreInvocation": "start"}
    silence = "{}\n"

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        conversation = text_field(payload, "conversationId")
        is_first_call = not payload.get("invocationNum")
        if not is_first_call or not conversation:
            return None
        # Its command line names no workspace without `--add-dir`, and runs hooks in its own folder.
        folder = (
            first_workspace_folder(payload.get("workspacePaths"))
            or _folder_that_opened(conversation)
            or _folder_of_command_line()
            or os.path.expanduser("~")
        )
        standard_payload = {
            "hook_event_name": "PreInvocation",
            "session_id": conversation,
            "cwd": folder,
        }
        event = super().event(standard_payload, now)
        if event is not None:
            event["mute"] = True
        return event

    def output(self, event: Event, context: str, banner: str) -> str:
        if not context:
            return ""
        return jsontext.dumps({"injectSteps": [{"ephemeralMessage": context}]}) + "\n"

    def home(self) -> str:
        homes = _homes()
        return next(filter(os.path.isdir, homes), homes[0])

    def wiring(self, launch: Launch) -> list[Entry]:
        from engram_core.agents.common.entries import Member, mcp_server, rule_file

        config = os.path.join(os.path.expanduser("~"), ".gemini", "config")
        hooks_file = os.path.join(config, "hooks.json")
        hook = {"type": "command", "command": launch.line("hook", self.name), "timeout": HOOK_TIMEOUT_SECONDS}
        return [
            Member("hooks", hooks_file, keys=("engram",), value={"PreInvocation": [hook]}),
            mcp_server(os.path.join(config, "mcp_config.json"), launch),
            rule_file(f"{config}/rules/engram.md", front_matter="trigger: always_on"),
        ]


def _homes() -> list[str]:
    """Returns the folder of each of its programs."""
    usual = os.path.expanduser("~/.gemini/antigravity")
    return [usual, f"{usual}-cli", f"{usual}-ide"]


def _folder_that_opened(conversation: str) -> str:
    """Antigravity notes the last conversation of each folder. Of several folders, the deepest is meant."""
    folders = [""]
    for home in _homes():
        try:
            noted = jsontext.loads(paths.read_text(os.path.join(home, "cache", "last_conversations.json")))
        except ValueError:
            continue
        if isinstance(noted, dict):
            folders += [folder for folder, last in noted.items() if last == conversation]
    return max(folders, key=len)


def _folder_of_command_line() -> str:
    """Returns the folder in which `agy` runs, if it ran the hook. An editor's says nothing of the work."""
    host = host_process()
    if not host.arguments or os.path.basename(host.arguments[0]) != "agy":
        return ""
    try:
        return os.readlink(f"{PROCESSES}/{host.pid}/cwd")
    except OSError:
        return ""


AGENT = Antigravity(name="antigravity", label="Antigravity")
