"""Finds the passages that stand between `<private>` tags."""

import re
from collections import Counter
from typing import NamedTuple

from engram_core.redaction.regexes import compiled, matches

# <private> or </private>, in any case and perhaps with attributes.
_TAG = r"(?i)<[ \t]{0,4}(?P<slash>/?)[ \t]{0,4}(?P<name>private)(?P<attributes>\s[^<>]{0,200})?>"
# What follows the name in `<Private />`, `a < private && b > c` and `ssh -i <private key>`.
_NO_ATTRIBUTES = r"(?is).*/|\s+[&|?+*].*|\s(?:key|ip|address|repo\w*|registry|subnet|token)\b[\w -]*"


class Passages(NamedTuple):
    kept: list[str]
    private: list[str]


def has_a_tag(text: str) -> bool:
    return compiled(_TAG).search(text) is not None


def split_passages(text: str) -> Passages:
    """Returns the text in pieces, without the tags. Tags nest, and an unclosed one hides the rest."""
    tags = list(compiled(_TAG).finditer(text))
    spare_closers = _spare_closers(tags)
    passages = Passages([], [])
    depth = 0
    position = 0
    for number, tag in enumerate(tags, 1):
        if not tag["slash"] and _looks_like_code(tag):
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
        elif unmatched and not _looks_like_code(tag):
            counts[unmatched.pop()] -= 1
    return spellings[::-1]


def _looks_like_code(tag: re.Match[str]) -> bool:
    """Returns whether it is a type's argument as in `Array<Private>`, a placeholder, or quoted as code."""
    before = tag.string[max(tag.start() - 2, 0) : tag.start()]
    after = tag.string[tag.end() : tag.end() + 1]
    if before.endswith("`") and after == "`":
        return True
    if tag[0] == "<Private>":
        # A tag that is typed straight after a word is also followed straight by its text.
        return matches(r"(?as).?\w|::", before) and not after.isalnum()
    return matches(_NO_ATTRIBUTES, tag["attributes"] or "")
