"""Defines what a rule consists of. `redaction.scan` applies them."""

from collections.abc import Callable
from typing import NamedTuple

from engram_core.redaction.values import is_literal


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
    is_secret: Callable[[str], bool] = is_literal
    # Takes the place of `is_secret` for a value in quotes.
    is_secret_if_quoted: Callable[[str], bool] | None = None
    # A pattern for all that the line holds before the cue.
    before: str = ""
    # The only step starts before its cue, so it is searched for in the whole text.
    anywhere: bool = False
