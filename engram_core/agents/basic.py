"""What an adapter starts from: no hooks, no transcripts, and the hook contract that most agents share."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.text import jsontext
from engram_core.text.strings import storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.agents.common.entries import Entry, Launch
    from engram_core.agents.common.protocol import Transcripts
    from engram_core.model.plain import Event

_SHELLS = ("sh", "bash", "zsh", "dash", "fish", "ksh", "nu", "pwsh")


class Basic:
    programs: tuple[str, ...] = ()
    mcp_names: tuple[str, ...] = ()
    events: tuple[tuple[str, Any], ...] = ()  # the agent's name for each, and its kind
    leaves_transcripts = False
    silence = ""

    def __init__(self, name: str, label: str) -> None:
        self.name, self.label = name, label

    def sender(self, payload: dict[str, Any]) -> str:
        return self.name

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        kind = dict(self.events).get(field(payload, "hook_event_name"))
        if not kind or not field(payload, "session_id"):
            return None
        path = field(payload, "transcript_path")
        event: Event = {
            "kind": kind,
            "agent": self.name,
            "session": field(payload, "session_id"),
            "time": now,
            "detail": (field(payload, "source") or field(payload, "reason"))[:40],
            "cwd": field(payload, "cwd"),
            "transcript": os.path.abspath(os.path.expanduser(path)) if path else "",
            "pid": None,
            "client": "",
            "attended": True,
        }
        if kind == "prompt":
            event["prompt"] = field(payload, "prompt")
        return event

    def output(self, event: Event, context: str, banner: str) -> str:
        reply: dict[str, object] = {}
        if context:
            name = next(name for name, kind in self.events if kind == event["kind"])
            reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
        if banner:
            reply["systemMessage"] = banner
        return jsontext.dumps(reply) + "\n" if reply else ""

    def transcripts(self) -> Transcripts:
        from engram_core.agents.common.replay import Replayed

        return Replayed()

    def home(self) -> str:
        return ""

    def wiring(self, launch: Launch) -> list[Entry]:
        return []

    def obstacle(self) -> str:
        return ""


def field(payload: dict[str, Any], name: str) -> str:
    value = payload.get(name)
    return storable(value[:4096]).replace("\0", "") if isinstance(value, str) else ""


def first_folder(folders: object) -> str:
    """Of an editor's workspace."""
    folder = field({"": folders[0]}, "") if isinstance(folders, list) and folders else ""
    return folder[1:] if folder[2:3] == ":" else folder  # /c:/work


def host_process() -> tuple[int | None, list[str]]:
    """The process that ran the hook, and its arguments, where it is known to be no passing shell."""
    pid = os.environ.get("ENGRAM_HOOK_PARENT", "")
    arguments = paths.read_text(f"/proc/{pid}/cmdline").split("\0") if pid.isdecimal() else [""]
    is_host = os.path.basename(arguments[0]).lstrip("-") not in ("", *_SHELLS)
    return (int(pid), arguments) if is_host else (None, [])
