"""Fits a stretch into a budget: the agent's prose goes before the human's words, the start before the end."""

import json
from dataclasses import dataclass
from itertools import groupby, pairwise

from engram_core.agents import CLAUDE_CODE
from engram_core.digest.undigested import Undigested
from engram_core.model.session import Step, Turn
from engram_core.text.strings import clip, clip_middle, defang, some_of

_LABELS = {
    "prompt": "user",
    "command": "user, command",
    "feedback": "user, on a tool call",
    "answer": "user, answering",
    "reply": "{}",
    "question": "{}, asking",
    "plan": "{}, plan",
    "recap": "recap",
}
_ROOM_FOR_THE_AGENT = 5000  # however much the human wrote
_SHORTEST = 70  # a line cut below this says nothing, and is left out
_ENDING = 14  # lines that get more room, as the bullets are mostly about them
_LEFT_OUT = "[…]"


@dataclass(frozen=True)
class _Line:
    label: str
    text: str
    human: bool
    weight: float  # its share of the room


def speaker(undigested: Undigested) -> str:
    return "claude" if undigested.session.agent == CLAUDE_CODE else "agent"


def size(text: str) -> int:
    """As it travels, in JSON."""
    return len(json.dumps(text, ensure_ascii=False))


def fit(undigested: Undigested, usual: int, most: int) -> str:
    """At most `usual` characters, unless the human's words need more; never over `most`."""
    lines = _lines(undigested, most)
    human_share = _largest_share(lines, None, most - _ROOM_FOR_THE_AGENT)
    needed = size(_render(lines, human_share, 0)) + _ROOM_FOR_THE_AGENT
    return _render(lines, human_share, _largest_share(lines, human_share, min(max(usual, needed), most)))


def _largest_share(lines: list[_Line], human_share: int | None, room: int) -> int:
    """The characters that a line of weight 1 may have: the human's, or the agent's once those are fixed."""
    low, high = 0, 2**20
    while low < high:
        share = (low + high + 1) // 2
        shares = (share, 0) if human_share is None else (human_share, share)
        if size(_render(lines, *shares)) <= room:
            low = share
        else:
            high = share - 1
    return low


def _render(lines: list[_Line], human_share: int, other_share: int) -> str:
    rendered: list[str] = []
    for line in lines:
        limit = int((human_share if line.human else other_share) * line.weight)
        if limit >= _SHORTEST:
            rendered.append(f"[{line.label}] {clip_middle(line.text, limit)}")
        elif not rendered or rendered[-1] != _LEFT_OUT:
            rendered.append(_LEFT_OUT)
    return "\n".join(rendered)


def _lines(undigested: Undigested, longest: int) -> list[_Line]:
    steps = [
        step for step in undigested.steps if step.kind not in ("prompt", "feedback") and not step.subagent
    ]
    events: list[Turn | Step] = [*undigested.turns, *steps]
    events.sort(key=lambda event: event.seq)
    narration = {event.seq for event, then in pairwise(events) if isinstance(then, Step) and then.tool}
    parts: list[Turn | str] = []
    for is_turn, group in groupby(events, key=lambda event: isinstance(event, Turn)):
        run = list(group)
        if is_turn:
            parts += [event for event in run if isinstance(event, Turn)]
        elif told := _tell([event for event in run if isinstance(event, Step)]):
            parts.append(told)

    replies = [i for i, part in enumerate(parts) if isinstance(part, Turn) and part.voice == "reply"]
    lines = []
    for index, part in enumerate(parts):
        lateness = 0.4 + 0.6 * (index + 1) / len(parts) + (1.5 if index >= len(parts) - _ENDING else 0)
        if isinstance(part, str):
            lines.append(_Line("tools", defang(part), False, lateness))
            continue
        if part.human:
            weight = 1.0
        elif replies and index == replies[-1]:
            weight = 12.0
        else:  # a turn's conclusion tells more than the narration between tool calls
            weight = 0.6 if part.voice == "reply" and part.seq in narration else 3.0
        # Indented, so that no line of a turn can pass for the start of another.
        text = "\n  ".join(filter(str.strip, clip_middle(part.text, longest).splitlines()))
        lines.append(
            _Line(
                _LABELS[part.voice].format(speaker(undigested)), defang(text), part.human, weight * lateness
            )
        )
    return lines


def _tell(steps: list[Step]) -> str:
    told = []
    for edited, group in groupby(filter(_matters, steps), key=lambda step: step.changed_file):
        if edited:
            told.append("edited " + some_of(list(dict.fromkeys(step.target for step in group)), 8))
        else:
            told += (line for line, _ in groupby(map(_tell_one, group)))
    return " ".join("; ".join(told).split())


def _matters(step: Step) -> bool:
    """Reading and searching do not, unless they fail. An MCP tool may have changed the world outside."""
    acts = step.kind != "other" or step.tool.startswith("mcp__")
    return step.outcome != "cancelled" and (acts or step.outcome in ("error", "rejected"))


def _tell_one(step: Step) -> str:
    if step.kind == "interrupt":
        return "the user interrupted"
    if step.kind == "compaction":
        return "context compacted"
    what = f"`{clip(step.target, 110)}`" if step.kind == "run" else f"{step.tool} {step.target}".strip()
    if step.outcome == "ok":
        return f"ran {what}"
    # The outcome leads, so that it survives when the line is cut.
    if step.outcome == "error":
        return f"FAILED {what}" + (f" ({clip(step.error, 110)})" if step.error else "")
    return f"user REJECTED {what}" if step.outcome == "rejected" else f"NO RESULT from {what}"
