"""Tells whether two short texts are one statement, as a model words it from one time to the next."""

from engram_core.text import gist

NEARLY_THE_SAME = 0.75


def likeness(one: str, other: str) -> float:
    """Returns the share of their telling words that both have. Another number or a negation makes it 0."""
    ones = set(gist.stems(one))
    others = set(gist.stems(other))
    if not ones or any(stem == gist.NOT or not stem.isalpha() for stem in ones ^ others):
        return 0
    return len(ones & others) / len(ones | others)
