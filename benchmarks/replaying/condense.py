"""Shortens a session for a reader, keeping the numbers of its moments."""

import math
from collections.abc import Iterable

from replaying.run import Moment

_SPEAKERS = {"prompt": "USER", "reply": "AGENT", "compaction": "(the context was compacted)"}
_BOOKKEEPING = ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskOutput")
_LONGEST_CALL = 130
_LONGEST_ERROR = 120
_SHARE_OF_CALLS = 0.35


def line_of(moment: Moment, longest: int) -> str:
    if moment.kind != "call":
        return f"[{moment.number}] {_SPEAKERS[moment.kind]} {clip(moment.text, longest)}".rstrip()
    caller = "subagent: " if moment.by_subagent else ""
    outcome = f" FAILED: {clip(moment.error, _LONGEST_ERROR)}" if moment.error else ""
    return f"[{moment.number}] {caller}{clip(moment.text, longest)}{outcome}"


def condensed(moments: list[Moment], scale: int) -> dict[int, str]:
    """Returns lines by moment: all the talk, and some calls.

    They take about `scale` characters times the root of the number of messages, so a long session gets
    more room but does not crowd out the others.
    """
    talk = [moment for moment in moments if moment.kind != "call"]
    room = int(scale * math.sqrt(len(talk) + 1))
    lines = _call_lines(moments, int(room * _SHARE_OF_CALLS))
    longest = longest_that_fits((moment.text for moment in talk), room - sum(map(len, lines.values())))
    lines |= {moment.number: line_of(moment, longest) for moment in talk}
    return dict(sorted(lines.items()))


def longest_that_fits(texts: Iterable[str], room: int) -> int:
    """Returns the length to which the longer texts must be cut, so that all fit."""
    lengths = sorted(map(len, texts))
    for index, length in enumerate(lengths):
        share = room // (len(lengths) - index)
        if length > share:
            return share
        room -= length
    return max(lengths, default=0)


def clip(text: str, longest: int) -> str:
    """Returns one line, without its middle if it is too long."""
    text = " ".join(text.split())
    if len(text) <= longest:
        return text
    tail = longest // 3
    return f"{text[: longest - tail]} […] {text[len(text) - tail :]}"


def _call_lines(moments: list[Moment], room: int) -> dict[int, str]:
    """Keeps the first of equal calls. Commits, failures and edits come first; the rest are thinned."""
    first_calls: dict[tuple[str, bool], Moment] = {}
    for moment in moments:
        if moment.kind == "call" and not moment.text.startswith(_BOOKKEEPING):
            first_calls.setdefault((moment.text, bool(moment.error)), moment)

    lines = {}
    for rank in sorted({_rank(call) for call in first_calls.values()}):
        ranked = [call for call in first_calls.values() if _rank(call) == rank]
        size = sum(len(line_of(call, _LONGEST_CALL)) for call in ranked)
        for call in ranked[:: math.ceil(size / room)]:
            lines[call.number] = line_of(call, _LONGEST_CALL)
            room -= len(lines[call.number])
        if room < _LONGEST_CALL:
            break
    return lines


def _rank(call: Moment) -> int:
    if call.error or call.text.startswith(("Edit", "Write")) or "git commit" in call.text:
        return 0
    return 1 if call.text.startswith(("Read", "Bash")) and not call.by_subagent else 2
