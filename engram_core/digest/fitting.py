"""Fits the undigested turns into the room that a prompt has for them.

The agent's prose is cut before the human's words, and the start of the session before its end. Each line may
have its weight times a *share* of characters. There is one share for the human's lines and one for the rest,
and each is the largest that fits.
"""

import json
from collections.abc import Callable

from engram_core.digest.lines import Line, weighted_lines
from engram_core.digest.undigested import Undigested
from engram_core.text.strings import clip_middle

_ROOM_FOR_THE_AGENT = 5000  # however much the human wrote
_LARGEST_SHARE = 2**20
_SHORTEST_LINE = 70  # a line cut below this says nothing, and is left out
_LEFT_OUT = "[…]"


def size_in_json(text: str) -> int:
    """Returns the length of a text as it travels to the model, quoted and escaped."""
    return len(json.dumps(text, ensure_ascii=False))


def fit_transcript(undigested: Undigested, usual_size: int, largest_size: int) -> str:
    """Returns the transcript within `usual_size`, or up to `largest_size` if the human's words need it."""
    lines = weighted_lines(undigested, longest_turn=largest_size)

    def size_with(human_share: int, agent_share: int) -> int:
        return size_in_json(_render(lines, human_share, agent_share))

    room_for_the_human = largest_size - _ROOM_FOR_THE_AGENT
    human_share = _largest_share(fits=lambda share: size_with(share, 0) <= room_for_the_human)

    needed_size = size_with(human_share, 0) + _ROOM_FOR_THE_AGENT
    room = min(max(usual_size, needed_size), largest_size)
    agent_share = _largest_share(fits=lambda share: size_with(human_share, share) <= room)
    return _render(lines, human_share, agent_share)


def _largest_share(fits: Callable[[int], bool]) -> int:
    """Returns the largest share that fits, by binary search, or 0 if none does."""
    low = 0
    high = _LARGEST_SHARE
    while low < high:
        middle = (low + high + 1) // 2
        if fits(middle):
            low = middle
        else:
            high = middle - 1
    return low


def _render(lines: list[Line], human_share: int, agent_share: int) -> str:
    rendered: list[str] = []
    for line in lines:
        share = human_share if line.is_human else agent_share
        limit = int(share * line.weight)
        if limit >= _SHORTEST_LINE:
            rendered.append(f"[{line.label}] {clip_middle(line.text, limit)}")
        elif not rendered or rendered[-1] != _LEFT_OUT:
            rendered.append(_LEFT_OUT)
    return "\n".join(rendered)
