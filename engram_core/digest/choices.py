"""Finds, in what the agent offered, the options that a short answer such as "2" or "let's do B" chose."""

import re
from typing import NamedTuple

from engram_core.model.session import Turn
from engram_core.text.regexes import regex

# In characters.
_LONGEST_BARE_ANSWER = 40
_LONGEST_ANSWER = 300  # a longer one says for itself what it wants
_MOST_CHOSEN = 6
_MOST_OFFERS_SEARCHED = 3  # the user may ask a question or two before they choose
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
# An option's first line: "2. Cache it", "**B)** Cache it", "### Option B: cache it" or "| 2 | Cache it |".
_OPTION = regex(
    r"^(?P<depth>[ \t]{0,8}\#{0,6})[ \t*_|-]{0,6}"
    r"(?:(?i:option|approach|alternative|solution|fix|issue|plan)\ \#?(?P<named>\d{1,2}|[A-H])\b"
    r"|\(?(?P<bare>\d{1,2}|[A-Ha-h])(?:[.):]|\*\*|\ [|\u2013\u2014-])[ *])",
    re.MULTILINE | re.VERBOSE,
)
_HEADING = regex(r"^#{1,6} ", re.MULTILINE)
# A lone "a" is an article if a word follows it, unless that joins it to another choice.
_CHOICE = regex(r"(?<![\w.'/-])(?:\d{1,2}|[A-Hb-h]|a(?! (?!and\b|or\b|please\b)\w))(?![\w'/]|\.\w)")


class Span(NamedTuple):
    start: int
    end: int


def choices_in(turns: list[Turn]) -> dict[Turn, list[Span]]:
    """Returns the chosen options by the turn that offered them. Narration must be left out of `turns`."""
    choices: dict[Turn, list[Span]] = {}
    replies: list[Turn] = []
    questions: list[Turn] = []  # a tool asks several at once, and they are answered in order
    for turn in turns:
        offers = []
        if turn.voice == "reply":
            replies.append(turn)
            questions = []
        elif turn.voice == "question":
            questions.append(turn)
        elif turn.voice == "answer" and questions:
            offers = [questions.pop(0)]
        elif turn.human:
            is_plainly_a_choice = is_bare_answer(turn.text) or "option" in turn.text.lower()
            offers = replies[-_MOST_OFFERS_SEARCHED:] if is_plainly_a_choice else replies[-1:]
        for offer in reversed(offers):
            if options := chosen_options(offer.text, turn.text):
                choices[offer] = _without_overlaps(choices.get(offer, []) + options)
                break
    return choices


def is_bare_answer(text: str) -> bool:
    """Returns whether it is as short as "yes" or "2", and so says nothing by itself."""
    return len(text) <= _LONGEST_BARE_ANSWER


def chosen_options(offer: str, answer: str) -> list[Span]:
    """Returns their places in the offer, in order. If several lists have a "2", each one's is returned."""
    if not answer or len(answer) > _LONGEST_ANSWER:
        return []
    options = list(_OPTION.finditer(offer))
    names = _names_in(answer)
    chosen = [
        index
        for index, option in enumerate(options)
        if _name_of(option) in names or offer.startswith(f"{answer}:", option.end())  # by its label
    ]
    spans = []
    for index in chosen[-_MOST_CHOSEN:]:
        option = options[index]
        spans.append(Span(option.start(), _end_of(option, options[index + 1 :], offer)))
    return _without_overlaps(spans)


def _without_overlaps(spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def _names_in(answer: str) -> set[str]:
    names = {name.lower() for name in _CHOICE.findall(answer)}
    for index, ordinal in enumerate(_ORDINALS):
        if re.search(rf"(?i)\bthe {ordinal}\b|\b{ordinal} (?:one|option)\b", answer):
            names.update((str(index + 1), "abcde"[index]))
    return names


def _name_of(option: re.Match[str]) -> str:
    return (option["named"] or option["bare"]).lower()


def _end_of(option: re.Match[str], later_options: list[re.Match[str]], offer: str) -> int:
    """Returns where the next option of its kind starts, or the next heading. Its own steps are of another."""
    heading = _HEADING.search(offer, option.end())
    end = heading.start() if heading else len(offer)
    for later in later_options:
        if later["depth"] == option["depth"] and bool(later["named"]) == bool(option["named"]):
            return min(later.start(), end)
    return end
