"""Finds the turn that a quote of the model's comes from."""

from engram_core.model.session import Turn
from engram_core.text.strings import comparable

_SHORTEST_QUOTE = 3


def users_turn_with(quote: str, turns: list[Turn]) -> Turn | None:
    """Returns the last turn in which the user's own words hold the quote."""
    for turn in reversed(turns):
        if holds(turn.own_words, quote):
            return turn
    return None


def any_turn_with(quote: str, turns: list[Turn]) -> Turn | None:
    """Returns the user's turn with the quote, or else the last other one."""
    users_turn = users_turn_with(quote, turns)
    if users_turn:
        return users_turn
    for turn in reversed(turns):
        if holds(turn.text, quote) or holds(turn.pasted, quote):
            return turn
    return None


def holds(words: str, quote: str) -> bool:
    text = comparable(words)
    wanted = comparable(quote)
    if not text or wanted not in text:
        return False
    return len(wanted) >= _SHORTEST_QUOTE or wanted == text
