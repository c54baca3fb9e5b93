"""Finds the passages that stand between `<private>` tags."""

import re
from collections import Counter
from typing import NamedTuple

from engram_core.redaction.regexes import compiled, line_before, matches

# <private> or </private>, in any case and perhaps with attributes.
_TAG = r"(?i)<[ \t]{0,4}(?P<slash>/?)[ \t]{0,4}(?P<name>private)(?P<attributes>\s[^<>]{0,200})?>"
# What follows the name in `<Private />`, `a < private && b > c` and `ssh -i <private key>`.
_NO_ATTRIBUTES = r"(?is).*/|\s+[&|?+*].*|\s(?:key|ip|address|repo\w*|registry|subnet|token)\b[\w -]*"

# Both tags with nothing to hide between them: "<private> and </private>", "<private>…</private>".
_EMPTY_PAIR = r"(?i)<private>`?(?: (?:and|or) | ?(?:/|…|\.\.\.) ?)`?</private>"
_QUOTES = ("``", '""', "''", "“”", "‘’")
# How a sentence speaks of the tag: what stands before it, and what after. One side alone could be chance.
_MENTIONS = (
    (r"(?:.*\b)?(?:the|this|that) ", r"[ -](?:tag|marker|markup|syntax|feature)\b(?![^.\n]{0,30}:)"),
    (
        r"(?:.*\b)?(?:an?|each|every|any|no|(?:un)?closed|unterminated|open(?:ing)?|closing|stray|literal) ",
        r"[ -](?:tag|block|element|marker|section|wrapper)s?\b(?![^.\n]{0,30}:)",
    ),
    (r".*", r" (?:tags\b(?! ?[:=])|tag (?:hides|strips|works|does|support|handling)\b|is (?:a|the) tag\b)"),
    (
        r"(?:.*\b)?(?:us(?:e|es|ing)|typ(?:e|ing)|(?:support|handle|strip|parse|mention|ignore|close)s?"
        r"|unclosed|stray|does|what is|wrap\w* (?:\w+ ){0,3}(?:in|with)) ",
        r"[.,?)]?[ \t]*\Z|[.,?)]\s| (?:to|do|for|so|when|if|in|around|instead|works?|means?|hides?|and|or)\b",
    ),
)
_REACH_OF_A_MENTION = 40  # characters before the tag


class Passages(NamedTuple):
    kept: list[str]
    private: list[str]


def has_a_tag(text: str) -> bool:
    return compiled(_TAG).search(text) is not None


def split_passages(text: str) -> Passages:
    """Returns the text in pieces, without the tags. Tags nest, and an unclosed one hides the rest."""
    tags = _tags_outside_empty_pairs(text)
    spare_closers = _spare_closers(tags)
    passages = Passages([], [])
    depth = 0
    position = 0
    for number, tag in enumerate(tags, 1):
        if tag["slash"] and not depth and _is_mentioned(tag):
            continue
        if not tag["slash"] and _may_be_no_tag(tag):
            # It is a tag all the same if a closing tag may be meant for it.
            next_tag_closes = number < len(tags) and tags[number]["slash"]
            may_be_closed = tag["name"] in spare_closers[number - 1] or (next_tag_closes and not depth)
            if not may_be_closed:
                continue

        destination = passages.private if depth else passages.kept
        destination.append(text[position : tag.start()])
        position = tag.end()
        if not tag["slash"]:
            depth += 1
        elif depth:
            depth -= 1

    destination = passages.private if depth else passages.kept
    destination.append(text[position:])
    return passages


def _tags_outside_empty_pairs(text: str) -> list[re.Match[str]]:
    tags = []
    end_of_pair = 0
    for tag in compiled(_TAG).finditer(text):
        pair = compiled(_EMPTY_PAIR).match(text, tag.start())
        if pair:
            end_of_pair = pair.end()
        if tag.start() >= end_of_pair:
            tags.append(tag)
    return tags


def _spare_closers(tags: list[re.Match[str]]) -> list[set[str]]:
    """Returns, for each tag, the spellings of the later closing tags that no later opening tag takes."""
    unmatched: list[str] = []
    counts: Counter[str] = Counter()
    spellings = []
    for tag in reversed(tags):
        spellings.append({name for name, count in counts.items() if count})
        if tag["slash"]:
            unmatched.append(tag["name"])
            counts[tag["name"]] += 1
        elif unmatched and not _may_be_no_tag(tag):
            counts[unmatched.pop()] -= 1
    return spellings[::-1]


def _may_be_no_tag(tag: re.Match[str]) -> bool:
    return _looks_like_code(tag) or _is_mentioned(tag)


def _is_mentioned(tag: re.Match[str]) -> bool:
    """Returns whether the tag is quoted, or is what its sentence speaks of. In doubt, it is a real tag."""
    text = tag.string
    before = line_before(text, tag.start(), _REACH_OF_A_MENTION).lower()
    if before[-1:] + text[tag.end() : tag.end() + 1] in _QUOTES:
        return True
    if tag["attributes"]:
        return False
    return any(matches(lead, before) and compiled(rest).match(text, tag.end()) for lead, rest in _MENTIONS)


def _looks_like_code(tag: re.Match[str]) -> bool:
    """Returns whether it is a type's argument as in `Array<Private>`, or a placeholder."""
    before = tag.string[max(tag.start() - 2, 0) : tag.start()]
    after = tag.string[tag.end() : tag.end() + 1]
    if tag[0] == "<Private>":
        # A tag that is typed straight after a word is also followed straight by its text.
        return matches(r"(?as).?\w|::", before) and not after.isalnum()
    return matches(_NO_ATTRIBUTES, tag["attributes"] or "")
