"""Finds the secrets in a text. Most text has none, so a rule is compiled and tried only at its cues."""

import re
from functools import cache

from engram_core.redaction.rules import JUDGED, NAMES, RAREST_FIRST, RULES, Rule
from engram_core.redaction.tokens import (
    HASH_OR_ID,
    IN_RUNS,
    IN_TOKENS,
    PUBLIC_PREFIX,
    RANDOM_WORD,
    SHORTEST_RUN,
    TOKEN,
)
from engram_core.redaction.values import compiled, is_scrambled, matches

Span = tuple[int, int]
_Group = tuple[str, str, list[Rule]]  # rules with one cue, and perhaps one name as their first step

_MOST_PLAIN, _LONGEST_PLAIN = 20_000, 200


@cache
def _cue_table() -> tuple[re.Pattern[str], dict[str, list[_Group]]]:
    """The pattern starts at each cue's rarest letter, so that the search skips most of the text.

    The rules are listed by what it matches.
    """
    rules: dict[str, dict[tuple[str, str], list[Rule]]] = {}
    branches: dict[str, dict[str, None]] = {}
    for rule in RULES:
        first_step = rule.pattern[0] if rule.pattern[0] in NAMES else ""
        for cue in rule.cues.split():
            literal = cue.partition("(")[0]
            rarest = literal.index(min(literal, key=RAREST_FIRST.find))
            rules.setdefault(literal[rarest:], {}).setdefault((literal, first_step), []).append(rule)
            branch = f"{literal[rarest + 1 :]}(?<={literal}){cue[len(literal) :]}"
            branches.setdefault(literal[rarest], {})[branch] = None
    cues = re.compile("|".join(f"{letter}(?:{'|'.join(rest)})" for letter, rest in branches.items()))
    return cues, {end: [(*key, alike) for key, alike in groups.items()] for end, groups in rules.items()}


def find_secrets(text: str, plain_words: set[str]) -> list[Span]:
    """In no order, and perhaps overlapping. `plain_words` collects those that need no second look."""
    spans = _tokens(text, plain_words)
    cues, rules = _cue_table()
    lowered = text.replace("İ", "I").lower()  # the one letter that grows, and would shift the positions
    read_to: dict[str, int] = {}
    cue = cues.search(lowered)
    while cue:
        end = cue.end()
        for literal, name, alike in rules[cue[0]]:
            start = end - len(literal)
            if lowered.endswith(literal, 0, end) and (not name or compiled(name).match(text, start)):
                for rule in alike:
                    if start >= read_to.get(rule.name, 0):
                        read_to[rule.name] = _apply(rule, text, start, spans)
        cue = cues.search(lowered, cue.start() + 1)
    return spans


def _apply(rule: Rule, text: str, start: int, spans: list[Span]) -> int:
    """Returns how far the rule has read."""
    steps = (rule.pattern,) if isinstance(rule.pattern, str) else rule.pattern
    if rule.anywhere:
        if rule.before and not matches(rule.before, _line_before(text, start, 16)):
            return start
        spans += filter(None, (_secret_in(rule, match) for match in compiled(steps[0]).finditer(text)))
        return len(text)
    end = start
    for step in steps:
        # Not after the last step: it may read far, and a refusal would have that read again.
        if step is steps[-1] and rule.before and not matches(rule.before, _line_before(text, start, 160)):
            return start
        if not (match := compiled(step).match(text, end)):
            return start
        end = match.end()
    if match and (span := _secret_in(rule, match)):
        spans.append(span)
    return end


def _line_before(text: str, position: int, most: int) -> str:
    return text[max(position - most, 0) : position].rpartition("\n")[2]


def _secret_in(rule: Rule, match: re.Match[str]) -> Span | None:
    group = match.lastgroup or ""
    if group in ("bare", "line") and _repeats_its_name(match):
        return None
    is_secret = (group.startswith("quoted") and rule.if_quoted) or rule.is_secret
    return match.span(group or 0) if is_secret(match[group or 0][:JUDGED]) else None


def _repeats_its_name(value: re.Match[str]) -> bool:
    """As in `self.db_password = db_password`."""
    name = value[0].partition(" ")[0].rstrip(",;)")
    return "_" in name and _line_before(value.string, value.start(), 80).rstrip(" =:").endswith(name)


def _tokens(text: str, plain_words: set[str]) -> list[Span]:
    """Only a long word can be one, and finding those takes no regular expression."""
    encoded = text.encode("ascii", "replace")
    runs = b" " + encoded.translate(IN_RUNS)  # so that a run is found by the space before it
    if runs.find(SHORTEST_RUN) < 0:
        return []
    words, end = encoded.translate(IN_TOKENS) + b" ", 0
    spans: list[Span] = []
    while (run := runs.find(SHORTEST_RUN, end)) >= 0:
        start, end = words.rfind(b" ", end, run) + 1, words.index(b" ", run)
        if (word := text[max(start - 1, 0) : end]) in plain_words:  # what stands before it counts too
            continue
        tokens = list(compiled(TOKEN).finditer(text, start, end))
        random = list(compiled(RANDOM_WORD).finditer(text, start, end)) if end - start >= 32 else []
        if tokens or random:
            spans += [found.span() for found in (*tokens, *filter(_is_key, random))]
        elif len(word) <= _LONGEST_PLAIN and len(plain_words) < _MOST_PLAIN:
            plain_words.add(word)
    return spans


def _is_key(word: re.Match[str]) -> bool:
    """Whether a word with no known prefix is too random to be anything else."""
    before = _line_before(word.string, word.start(), 16)
    return is_scrambled(word[0]) and not (
        compiled(PUBLIC_PREFIX).match(word[0]) or matches(HASH_OR_ID, before)
    )
