"""Fits the undigested turns into the room that a prompt has for them.

Each piece of a line may have its weight times a *share* of characters. There is one share for each claim.
They are settled in the claims' order, and each is the largest that fits.
"""

import json
from collections.abc import Callable

from engram_core.digest.lines import weighted_lines
from engram_core.digest.pieces import LEFT_OUT, Claim, Line, Piece, ends_of
from engram_core.digest.undigested import Undigested

ROOM_FOR_THE_AGENT = 5000  # however much the human wrote
_LARGEST_SHARE = 2**22
_SHORTEST_PIECE = 70  # one that is cut below this says nothing, and is left out

_Shares = dict[Claim, int]


def size_in_json(text: str) -> int:
    """Returns the length of a text as it travels to the model, quoted and escaped."""
    return len(json.dumps(text, ensure_ascii=False))


def fit_transcript(undigested: Undigested, usual_size: int, largest_size: int) -> str:
    """Returns the transcript within `usual_size`, or up to `largest_size` if the human's words need it."""
    lines = weighted_lines(undigested, longest_turn=largest_size)
    shares = dict.fromkeys(Claim, 0)

    def settle(claim: Claim, room: int) -> None:
        shares[claim] = _largest_share(
            fits=lambda share: size_in_json(_render(lines, shares | {claim: share})) <= room
        )

    settle(Claim.OWN_WORDS, room=largest_size - ROOM_FOR_THE_AGENT)
    needed_size = size_in_json(_render(lines, shares)) + ROOM_FOR_THE_AGENT
    room = min(max(usual_size, needed_size), largest_size)
    for claim in (Claim.LAST_REPLY, Claim.KEY_FACT, Claim.GIST, Claim.REST):
        settle(claim, room)
    return _render(lines, shares)


def _largest_share(fits: Callable[[int], bool]) -> int:
    """Returns the largest share that fits, by binary search, or 0 if none does."""
    if fits(_LARGEST_SHARE):
        return _LARGEST_SHARE
    low = 0
    high = _LARGEST_SHARE
    while low < high:
        middle = (low + high + 1) // 2
        if fits(middle):
            low = middle
        else:
            high = middle - 1
    return low


def _render(lines: list[Line], shares: _Shares) -> str:
    rendered = []
    for line in lines:
        texts = _with_gaps_joined([_cut(piece, shares) for piece in line.pieces])
        if texts == [LEFT_OUT]:
            rendered.append(LEFT_OUT)
        else:
            rendered.append(f"[{line.label}] {line.separator.join(texts)}")
    return "\n".join(_with_gaps_joined(rendered))


def _cut(piece: Piece, shares: _Shares) -> str:
    claimed = min(int(shares[piece.claim] * piece.weight), piece.claimed)
    limit = max(claimed, int(shares[Claim.REST] * piece.weight))
    if limit < _SHORTEST_PIECE:
        return LEFT_OUT
    if len(piece.text) <= limit:
        return piece.text
    return ends_of(piece.abridged or piece.text, limit)


def _with_gaps_joined(texts: list[str]) -> list[str]:
    joined: list[str] = []
    for text in texts:
        if text != LEFT_OUT or not joined or joined[-1] != LEFT_OUT:
            joined.append(text)
    return joined
