"""The base class of an agent that has no hooks, whose plugin passes its events on. Hooks import this."""

from __future__ import annotations

from engram_core.agents.basic import Basic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from engram_core.agents.basic import EventKinds
    from engram_core.model.plain import Event

_LARGEST_PID = 2**31 - 1


class Relayed(Basic):
    leaves_transcripts = True
    # The plugin calls each event by Engram's own name for it.
    event_kinds: ClassVar[EventKinds] = {
        "start": "start",
        "prompt": "prompt",
        "stop": "stop",
        "compact": "compact",
        "end": "end",
        "tool": "tool",
        "subagent": "subagent",
    }

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        event = super().event(payload, now)
        if event is None:
            return None
        pid = payload.get("pid")
        if type(pid) is int and 0 < pid <= _LARGEST_PID:
            event["pid"] = pid
        event["attended"] = payload.get("attended") is not False
        event["mute"] = payload.get("mute") is True
        return event
