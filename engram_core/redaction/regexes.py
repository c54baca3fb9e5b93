"""Compiles regular expressions on first use, as most of this package's are never needed for a given text."""

import re
from functools import cache

# The start and the end of a piece of a text, as `re.Match.span` gives them.
Span = tuple[int, int]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def matches(pattern: str, text: str) -> bool:
    """Returns whether the pattern matches the whole text."""
    return compiled(pattern).fullmatch(text) is not None


def line_before(text: str, position: int, most: int) -> str:
    """Returns up to `most` characters that stand before the position on the same line."""
    start = max(position - most, 0)
    return text[start:position].rpartition("\n")[2]
