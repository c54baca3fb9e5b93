"""Finds the secrets in a text. Most text has none, so a rule is compiled and tried only at its cues."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from engram_core.redaction.regexes import Span, compiled, line_before, matches
from engram_core.redaction.rules import RULES
from engram_core.redaction.rules.names import SHARED_FIRST_STEPS
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.tokens import find_tokens

_RAREST_FIRST = "zqjxkwb:pcugfvymhdlsrnioate-_/"  # a character that is not listed counts as rarer still
_LONGEST_JUDGED = 300  # characters of a value, which bounds the time that judging it takes

# How many characters before a position are read.
_REACH_OF_BEFORE = 160
_REACH_OF_BEFORE_ANYWHERE = 16
_REACH_FOR_A_NAME = 80


def find_secrets(text: str, plain_words: set[str]) -> list[Span]:
    """Returns where the secrets are, in no order and perhaps overlapping.

    `plain_words` is the caller's cache of long words that hold no token. This function adds to it.
    """
    return find_tokens(text, plain_words) + _all_rules().find(text)


class _RuleGroup(NamedTuple):
    """Rules that share a cue and perhaps a first step, so that one check rules all of them out."""

    cue: str  # without its lookahead
    first_step: str  # empty where they share none
    rules: list[Rule]


class RuleSet:
    """Searches a text for the cues of all its rules at once, and tries each rule where its cue is found.

    The search is for a cue's tail, from its rarest letter on, which lets it skip most of the text.
    "token" is found by `ken(?<=token)`.
    """

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._groups_by_tail: dict[str, list[_RuleGroup]] = {}
        branches_by_letter: dict[str, list[str]] = {}
        for rule in rules:
            for cue_with_lookahead in rule.cues.split():
                cue = cue_with_lookahead.partition("(")[0]
                lookahead = cue_with_lookahead.removeprefix(cue)
                rarest_letter = min(cue, key=_RAREST_FIRST.find)
                tail = cue[cue.index(rarest_letter) :]
                self._add_to_group(rule, cue, tail)

                branch = f"{tail[1:]}(?<={cue}){lookahead}"
                branches = branches_by_letter.setdefault(rarest_letter, [])
                if branch not in branches:
                    branches.append(branch)

        alternatives = [f"{letter}(?:{'|'.join(rest)})" for letter, rest in branches_by_letter.items()]
        self._tails = re.compile("|".join(alternatives))

    def _add_to_group(self, rule: Rule, cue: str, tail: str) -> None:
        first_step = rule.steps[0] if rule.steps[0] in SHARED_FIRST_STEPS else ""
        groups = self._groups_by_tail.setdefault(tail, [])
        for group in groups:
            if group.cue == cue and group.first_step == first_step:
                group.rules.append(rule)
                return
        groups.append(_RuleGroup(cue, first_step, [rule]))

    def find(self, text: str) -> list[Span]:
        """Returns where the rules find secrets."""
        # İ is the one letter whose lower case is longer, which would shift the positions.
        lowered = text.replace("İ", "I").lower()
        spans: list[Span] = []
        read_up_to: dict[str, int] = {}  # by rule; no rule reads text twice, which keeps the time linear

        tail = self._tails.search(lowered)
        while tail:
            cue_end = tail.end()
            for cue, first_step, rules in self._groups_by_tail[tail[0]]:
                if not lowered.endswith(cue, 0, cue_end):
                    continue
                cue_start = cue_end - len(cue)
                if first_step and not compiled(first_step).match(text, cue_start):
                    continue
                for rule in rules:
                    if cue_start >= read_up_to.get(rule.name, 0):
                        try_rule = _try_anywhere if rule.anywhere else _try_at_cue
                        read_up_to[rule.name] = try_rule(rule, text, cue_start, spans)
            tail = self._tails.search(lowered, tail.start() + 1)  # cues may overlap
        return spans


@cache
def _all_rules() -> RuleSet:
    return RuleSet(RULES)


def _try_at_cue(rule: Rule, text: str, cue_start: int, spans: list[Span]) -> int:
    """Adds to `spans` the secret that the rule finds at the cue. Returns how far the rule has read."""
    position = cue_start
    for step in rule.steps[:-1]:
        match = compiled(step).match(text, position)
        if not match:
            return cue_start
        position = match.end()

    # This check precedes the last step, which may read far: a refusal after it would have that read again.
    if rule.before and not matches(rule.before, line_before(text, cue_start, _REACH_OF_BEFORE)):
        return cue_start
    match = compiled(rule.steps[-1]).match(text, position)
    if not match:
        return cue_start

    span = _secret_in(rule, match)
    if span:
        spans.append(span)
    return match.end()


def _try_anywhere(rule: Rule, text: str, cue_start: int, spans: list[Span]) -> int:
    """Adds to `spans` what the rule finds in the whole text. Returns how far the rule has read."""
    if rule.before and not matches(rule.before, line_before(text, cue_start, _REACH_OF_BEFORE_ANYWHERE)):
        return cue_start
    for match in compiled(rule.steps[0]).finditer(text):
        span = _secret_in(rule, match)
        if span:
            spans.append(span)
    return len(text)


def _secret_in(rule: Rule, match: re.Match[str]) -> Span | None:
    """Returns where the matched value is, if the rule judges it to be a secret."""
    group_name = match.lastgroup or ""
    if group_name in ("bare", "line") and _repeats_its_name(match):
        return None

    is_secret = rule.is_secret
    if rule.is_secret_if_quoted and group_name.startswith("quoted"):
        is_secret = rule.is_secret_if_quoted

    group = group_name or 0  # without a named group, the whole match is the value
    if is_secret(match[group][:_LONGEST_JUDGED]):
        return match.span(group)
    return None


def _repeats_its_name(value: re.Match[str]) -> bool:
    """Returns whether the value is a variable of the same name, as in `self.db_password = db_password`."""
    first_word = value[0].partition(" ")[0].rstrip(",;)")
    if "_" not in first_word:
        return False
    left_side = line_before(value.string, value.start(), _REACH_FOR_A_NAME).rstrip(" =:")
    return left_side.endswith(first_word)
