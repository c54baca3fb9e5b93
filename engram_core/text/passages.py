"""Picks the part of a text that fits a query best. `search --json` imports this, so it does without `re`."""

from engram_core.text import terms
from engram_core.text.strings import clip, one_line

_BREAKS = ("\n", ". ", "? ", "! ", " · ", "。")  # a passage reads best if it starts after one
_MOST_PLACES = 20  # of one term
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3


def best(texts: list[str], weights: dict[str, float], room: int) -> str:
    """Returns one line of at most `room` characters, from the first text that fits the terms best."""
    if not weights or (len(texts) == 1 and len(texts[0]) <= room):
        return _from(texts[0], 0, room)
    windows = [_best_window(text, weights, room) for text in texts]
    position = max(range(len(texts)), key=lambda each: windows[each][0])
    _, start = windows[position]
    return _from(texts[position], start, room)


def _from(text: str, start: int, room: int) -> str:
    line = one_line(text[start:])
    return clip(f"…{line}" if start else line, room)


def _best_window(text: str, weights: dict[str, float], room: int) -> tuple[float, int]:
    """Returns the most weight that `room` characters hold, and where the first such start."""
    folded = terms.folded_in_place(text)
    places = {term: _places_of(term, folded) for term in weights}

    def weight_from(start: int) -> float:
        end = start + room - 2  # either end may need its "…"
        shown = [term for term in places if any(start <= at <= end - len(term) for at in places[term])]
        return sum(weights[term] for term in shown)

    starts = {_start_before(text, at, room) for its_places in places.values() for at in its_places}
    start = max([0, *sorted(starts)], key=weight_from)
    return weight_from(start), start


def _places_of(term: str, folded: str) -> list[int]:
    """Returns where the term stands with any ending. A short one must start a word."""
    if "." in term:
        stem = term.removesuffix("*")
    else:
        stem = term.removesuffix("*")[: max(len(term) - _LONGEST_ENDING, _SHORTEST_STEM)]
    may_be_inside = len(stem) >= _SHORTEST_STEM or not stem.isascii()
    places: list[int] = []
    at = folded.find(stem)
    while at >= 0 and len(places) < _MOST_PLACES:
        if may_be_inside or not folded[at - 1 : at].isalnum():
            places.append(at)
        at = folded.find(stem, at + 1)
    return places


def _start_before(text: str, at: int, room: int) -> int:
    """Returns the start of the sentence around a position if that is near, and else of a word before it."""
    earliest = max(at - room // 2, 0)
    sentence_starts = [
        found + len(mark) for mark in _BREAKS if (found := text.rfind(mark, earliest, at)) >= 0
    ]
    if sentence_starts or earliest == 0:
        return max(sentence_starts, default=0)
    shortly_before = at - room // 5
    space = text.find(" ", shortly_before, at)
    return space + 1 if space >= 0 else shortly_before
