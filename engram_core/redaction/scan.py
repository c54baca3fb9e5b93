"""Finds the secrets in a text. Most text has none, so a rule is compiled and tried only at its cues."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from engram_core.redaction.long_numbers import find_long_numbers
from engram_core.redaction.regexes import Span, compiled, line_before, matches
from engram_core.redaction.rules import RULES
from engram_core.redaction.rules.codes import is_bare_seed_phrase
from engram_core.redaction.rules.names import SHARED_FIRST_STEPS
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.surroundings import is_in_a_harmless_place
from engram_core.redaction.tokens import find_tokens

_RAREST_FIRST = (
    "zqjxkwb:pcugfvymhdlsrnioate-_/=0123456789"  # a character that is not listed counts as rarer still
)
_FIRST_TEXTS = 24
_NOTHING = "(?!)"
_LONGEST_JUDGED = 300  # characters of a value, which bounds the time that judging it takes
_ONLY_A_PATH = r"[\w./-]+"  # what many steps name; no rule can match in one
# Any but ASCII and the dashes, quotes, arrows and symbols that English text has too.
_UNUSUAL_CHARACTER = r"[^\x00-\x7f\u2010-\u202e\u2190-\u2bff]"
# No-break, thin, wide and invisible spaces.
_UNUSUAL_SPACE = r"[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]"

# How many characters before a position are read.
_REACH_OF_BEFORE = 160
_REACH_OF_BEFORE_ANYWHERE = 48
_REACH_FOR_A_NAME = 80

# Short texts without a secret are remembered, within these bounds: paths and commands recur in every session.
_harmless_texts: set[str] = set()
_MOST_HARMLESS_TEXTS = 10_000
_LONGEST_HARMLESS_TEXT = 300


def find_secrets(text: str) -> list[Span]:
    """Returns where the secrets are, in no order and perhaps overlapping."""
    is_short = len(text) <= _LONGEST_HARMLESS_TEXT
    if is_short and text in _harmless_texts:
        return []
    spans = _scan(text)
    if is_short and not spans and len(_harmless_texts) < _MOST_HARMLESS_TEXTS:
        _harmless_texts.add(text)
    return spans


def _scan(text: str) -> list[Span]:
    spans = find_tokens(text)
    if text.startswith("/") and matches(_ONLY_A_PATH, text):
        return spans
    if text[:3].islower() and is_bare_seed_phrase(text):
        return [(0, len(text))]
    if not text.isascii() and compiled(_UNUSUAL_CHARACTER).search(text):
        text = compiled(_UNUSUAL_SPACE).sub(" ", text)  # one character for one, so that positions agree
        spans += _all_rules(in_ascii=False).find(text)
    spans += find_long_numbers(text)
    return spans + _all_rules(in_ascii=True).find(text)


class _RuleGroup(NamedTuple):
    """Rules that share a cue and perhaps a first step, so that one check rules all of them out."""

    cue: str  # without its lookahead
    first_step: str  # empty where they share none
    rules: list[Rule]


class _Cue(NamedTuple):
    text: str
    lookahead: str
    rarest_letter: str
    tail: str  # from that letter on


class RuleSet:
    """Searches a text for the cues of all its rules at once, and tries each rule where its cue is found.

    The search is for a cue's tail, from its rarest letter on, which lets it skip most of the text.
    "token" is found by `ken(?<=token)`. A set holds either the cues in ASCII or the others.

    The search for all cues is slow to compile, and a worker often has only the few texts of one turn.
    So each of the `first_texts` gets a search for just the cues that it holds, which finds the same.
    """

    def __init__(self, rules: Iterable[Rule], in_ascii: bool = True, first_texts: int = _FIRST_TEXTS) -> None:
        self._first_texts_left = first_texts
        self._groups_by_tail: dict[str, list[_RuleGroup]] = {}
        self._cues: list[_Cue] = []
        for (cues, first_step), similar_rules in _by_cues_and_first_step(rules).items():
            for cue_with_lookahead in cues.split():
                cue = cue_with_lookahead.partition("(")[0]
                if cue.isascii() != in_ascii:
                    continue
                lookahead = cue_with_lookahead.removeprefix(cue)
                rarest_letter = min(cue, key=_RAREST_FIRST.find)
                tail = cue[cue.index(rarest_letter) :]
                self._add_to_group(similar_rules, first_step, cue, tail)
                self._cues.append(_Cue(cue, lookahead, rarest_letter, tail))

    @cached_property
    def _search_for_all(self) -> re.Pattern[str]:
        return _search_for(self._cues)

    def _search_in(self, lowered: str) -> re.Pattern[str]:
        if self._first_texts_left <= 0:
            return self._search_for_all
        self._first_texts_left -= 1
        return _search_for(cue for cue in self._cues if cue.text in lowered)

    def _add_to_group(self, rules: list[Rule], first_step: str, cue: str, tail: str) -> None:
        groups = self._groups_by_tail.setdefault(tail, [])
        for group in groups:
            if group.cue == cue and group.first_step == first_step:
                group.rules.extend(rules)
                return
        groups.append(_RuleGroup(cue, first_step, list(rules)))

    def find(self, text: str) -> list[Span]:
        """Returns where the rules find secrets."""
        # İ is the one letter whose lower case is longer, which would shift the positions.
        lowered = text.replace("İ", "I").lower()
        spans: list[Span] = []
        read_up_to: dict[str, int] = {}  # by rule; no rule reads text twice, which keeps the time linear

        tails = self._search_in(lowered)
        tail = tails.search(lowered)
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
            tail = tails.search(lowered, tail.start() + 1)  # cues may overlap
        return [span for span in spans if not is_in_a_harmless_place(text, span)]


def _search_for(cues: Iterable[_Cue]) -> re.Pattern[str]:
    """Returns the pattern that finds the tails of these cues."""
    branches_by_letter: dict[str, list[str]] = {}
    for cue in dict.fromkeys(cues):
        branch = f"{re.escape(cue.tail[1:])}(?<={re.escape(cue.text)}){cue.lookahead}"
        branches_by_letter.setdefault(cue.rarest_letter, []).append(branch)

    # The search meets common letters most often, so it should try them first.
    letters = sorted(branches_by_letter, key=_RAREST_FIRST.find, reverse=True)
    alternatives = [_search_from(letter, branches_by_letter[letter]) for letter in letters]
    return re.compile("|".join(alternatives) or _NOTHING)


def _search_from(letter: str, branches: list[str]) -> str:
    """Returns the pattern for the cues whose rarest letter this is.

    Those that end in it can be told only by looking back, which is slow, so they share one first look.
    """
    looking_back = [branch for branch in branches if branch.startswith("(?<=")]
    alternatives = [branch for branch in branches if branch not in looking_back]
    if len(looking_back) > 1 and letter.isalpha():
        letters_before = "".join(branch.partition(")")[0][-2] for branch in looking_back)
        alternatives.append(f"(?<=[{re.escape(letters_before)}].)(?:{'|'.join(looking_back)})")
    else:
        alternatives += looking_back
    return f"{re.escape(letter)}(?:{'|'.join(alternatives)})"


def _by_cues_and_first_step(rules: Iterable[Rule]) -> dict[tuple[str, str], list[Rule]]:
    similar_rules: dict[tuple[str, str], list[Rule]] = {}
    for rule in rules:
        first_step = rule.steps[0] if rule.steps[0] in SHARED_FIRST_STEPS else ""
        similar_rules.setdefault((rule.cues, first_step), []).append(rule)
    return similar_rules


@cache
def _all_rules(in_ascii: bool) -> RuleSet:
    return RuleSet(RULES, in_ascii)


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

    if rule.search:
        findings = rule.search(match)
        spans += findings.spans
        return findings.read_up_to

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
