"""Defines what a rule consists of. `redaction.scan` applies them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from engram_core.redaction.regexes import Span
from engram_core.redaction.values import is_literal

# Returns whether a value is a secret.
Judge = Callable[[str], bool]


class Findings(NamedTuple):
    spans: list[Span]
    read_up_to: int  # the rule is not tried again before this position


class Rule(NamedTuple):
    """Describes one way in which a secret is written.

    The value is the named group that matched in the last step, or else that step's whole match.
    """

    name: str
    # A text in which this rule finds a secret. The tests check that it does.
    example: str
    # Where to try the rule. Cues are in lower case, between spaces, each perhaps with a lookahead.
    cues: str
    # Patterns that must match one after the other, from where the cue starts.
    # They are kept apart so that a step which many rules share is compiled once.
    steps: tuple[str, ...]
    # Whether the value is masked.
    is_secret: Judge = is_literal
    # Takes the place of `is_secret` for a value in quotes.
    is_secret_if_quoted: Judge | None = None
    # A pattern for all that the line holds before the cue.
    before: str = ""
    # The only step starts before its cue, so it is searched for in the whole text.
    anywhere: bool = False
    # Takes the place of `is_secret` where the last step matches no value, but a place to search from.
    search: Callable[[re.Match[str]], Findings] | None = None
