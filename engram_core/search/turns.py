"""Weighs a list of turns by more than their match: when each was said, and whether it only asks."""

from __future__ import annotations

import re
from datetime import date

from engram_core.text import named_days

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Match

_MOST_LOST_TO_ASKING = 0.4
_MOST_LOST_TO_TIME = 1 / 3
_TALKED_OF_FOR = 14 * 86400  # what happened on a day is often told some days later
_LONGEST_DATED_QUERY = 300  # characters. A longer one is a pasted text, whose dates ask for nothing.

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?؟])\s+|(?<=[。！？])|\n")
_QUESTION_MARKS = ("?", "？", "؟")


def weigh_by_asking(turns: list[Match]) -> None:
    """A question on the subject matches as well as its answer does, and tells less."""
    for turn in turns:
        _scale(turn, "asking", 1 - _MOST_LOST_TO_ASKING * _share_of_questions(turn["document"]["text"]))


def weigh_by_time(turns: list[Match], query: str, now: float) -> None:
    """Prefers what was said at a time that the query names, or soon after."""
    if len(query) > _LONGEST_DATED_QUERY:
        return
    years = {date.fromtimestamp(turn["document"]["time"]).year for turn in turns}
    spans = named_days.spans_in(query, years, date.fromtimestamp(now))
    if not spans:
        return
    for turn in turns:
        distance = min(_distance(turn["document"]["time"], *span) for span in spans)
        _scale(turn, "time", 1 - _MOST_LOST_TO_TIME * distance)


def _share_of_questions(text: str) -> float:
    if not any(mark in text for mark in _QUESTION_MARKS):
        return 0
    sentences = _BETWEEN_SENTENCES.split(text)
    return sum(len(sentence) for sentence in sentences if sentence.endswith(_QUESTION_MARKS)) / len(text)


def _distance(moment: float, start: float, end: float) -> float:
    """Returns 0 within the span, and 1 before it or long after."""
    if moment < start:
        return 1
    return min(max(moment - end, 0) / _TALKED_OF_FOR, 1)


def _scale(turn: Match, name: str, factor: float) -> None:
    turn["factors"][name] = factor
    turn["score"] *= factor
