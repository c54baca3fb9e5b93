"""Lays out the undigested turns and steps as the lines of a prompt's transcript, and weighs each line.

A line is one turn, or a summary of the steps between two turns. The heavier it is, the less of it is cut.
"""

from dataclasses import dataclass
from itertools import groupby, pairwise

from engram_core.agents import CLAUDE_CODE
from engram_core.digest.step_summary import summarise_steps
from engram_core.digest.undigested import Undigested
from engram_core.model.session import Step, Turn
from engram_core.text.strings import clip_middle, defang

_LABELS_BY_VOICE = {
    "prompt": "user",
    "command": "user, command",
    "feedback": "user, on a tool call",
    "answer": "user, answering",
    "reply": "{speaker}",
    "question": "{speaker}, asking",
    "plan": "{speaker}, plan",
    "recap": "recap",
}
_PASTED_LABEL = "pasted"

_HUMAN_WEIGHT = 1.0
_LAST_REPLY_WEIGHT = 12.0
_AGENT_WEIGHT = 3.0
_NARRATION_WEIGHT = 0.6  # what the agent says between tool calls tells less than its conclusion

# A weight is multiplied by a factor that rises evenly from the first line to the last.
_FACTOR_AT_START = 0.4
_FACTOR_RISE = 0.6
# The last lines get more still, as the resume point is mostly about them.
_ENDING_LINES = 14
_ENDING_BONUS = 1.5


@dataclass(frozen=True)
class Line:
    label: str
    text: str
    is_human: bool
    weight: float


def speaker_name(undigested: Undigested) -> str:
    """Returns what the prompt calls the agent."""
    return "claude" if undigested.session.agent == CLAUDE_CODE else "agent"


def weighted_lines(undigested: Undigested, longest_turn: int) -> list[Line]:
    events = _events_in_order(undigested)
    narration_seqs = _seqs_before_a_tool_call(events)
    parts = _with_steps_summarised(events)
    last_reply = _last_reply(parts)

    lines = []
    for index, part in enumerate(parts):
        position_factor = _position_factor(index, len(parts))
        if isinstance(part, str):
            lines.append(Line(label="tools", text=defang(part), is_human=False, weight=position_factor))
            continue
        weight = _weight_of(part, last_reply, narration_seqs) * position_factor
        if part.pasted:
            pasted = _shown(part.pasted, longest_turn)
            lines.append(Line(label=_PASTED_LABEL, text=pasted, is_human=False, weight=weight))
        if part.text:
            label = _LABELS_BY_VOICE[part.voice].format(speaker=speaker_name(undigested))
            if part.scripted:
                label = label.replace("user", "script")
            lines.append(Line(label, _shown(part.text, longest_turn), is_human=part.human, weight=weight))
    return lines


def _events_in_order(undigested: Undigested) -> list[Turn | Step]:
    """Returns the turns and the main thread's steps. A prompt's step is left out, as its turn is there."""
    events: list[Turn | Step] = list(undigested.turns)
    for step in undigested.steps:
        if step.kind not in ("prompt", "feedback") and not step.subagent:
            events.append(step)
    return sorted(events, key=lambda event: event.seq)


def _seqs_before_a_tool_call(events: list[Turn | Step]) -> set[int]:
    return {
        event.seq for event, following in pairwise(events) if isinstance(following, Step) and following.tool
    }


def _with_steps_summarised(events: list[Turn | Step]) -> list[Turn | str]:
    """Returns the turns, with one summary in place of the steps between two of them."""
    parts: list[Turn | str] = []
    for are_turns, group in groupby(events, key=lambda event: isinstance(event, Turn)):
        if are_turns:
            parts.extend(event for event in group if isinstance(event, Turn))
            continue
        summary = summarise_steps([event for event in group if isinstance(event, Step)])
        if summary:
            parts.append(summary)
    return parts


def _last_reply(parts: list[Turn | str]) -> Turn | None:
    for part in reversed(parts):
        if isinstance(part, Turn) and part.voice == "reply":
            return part
    return None


def _weight_of(turn: Turn, last_reply: Turn | None, narration_seqs: set[int]) -> float:
    if turn.human:
        return _HUMAN_WEIGHT
    if turn is last_reply:
        return _LAST_REPLY_WEIGHT
    if turn.voice == "reply" and turn.seq in narration_seqs:
        return _NARRATION_WEIGHT
    return _AGENT_WEIGHT


def _position_factor(index: int, line_count: int) -> float:
    factor = _FACTOR_AT_START + _FACTOR_RISE * (index + 1) / line_count
    if index >= line_count - _ENDING_LINES:
        factor += _ENDING_BONUS
    return factor


def _shown(text: str, longest: int) -> str:
    return defang(_indented(clip_middle(text, longest)))


def _indented(text: str) -> str:
    """Drops blank lines and indents all but the first, so that none can pass for the start of a turn."""
    return "\n  ".join(line for line in text.splitlines() if line.strip())
