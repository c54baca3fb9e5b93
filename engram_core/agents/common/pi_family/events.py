"""The base class of an agent whose plugin passes its events on with `relay.js`. Hooks import this."""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents.basic import text_field
from engram_core.agents.common.relayed import Relayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from engram_core.agents.basic import EventKinds
    from engram_core.model.plain import Event

_EXIT_STATUS = "Command exited with code "
_LONGEST_EXIT_CODE = 11


class PiFamily(Relayed):
    event_kinds: ClassVar[EventKinds] = {**Relayed.event_kinds, "failure": "failure"}

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        event = super().event(payload, now)
        if event is None:
            return None
        if event["kind"] == "failure":
            output = payload.get("output")
            if not isinstance(output, str):
                return None
            event["failure"] = ("Bash", text_field(payload, "command"), command_error(output))
        return event


def command_error(output: str) -> str:
    """Returns a failed command's output as Claude Code words it, which later steps parse.

    Pi adds the exit code as a last line, and OpenClaw puts that line in brackets.
    """
    printed, _, last_line = output.rstrip().rpartition("\n")
    status = last_line.strip("()")
    code = status.removeprefix(_EXIT_STATUS)
    if code == status or len(code) > _LONGEST_EXIT_CODE:
        return output
    return f"Exit code {code}\n{printed.rstrip().removesuffix('(no output)')}"


def plugin_source(own_part: str) -> str:
    """Returns a whole plugin: `relay.js`, and then the file at this path."""
    relay = paths.read_text(os.path.join(os.path.dirname(__file__), "relay.js"))
    return f"{relay}\n\n{paths.read_text(own_part)}\n"
