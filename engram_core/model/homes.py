"""A memory's home: the repository that it arose in, as hashes of that place's keys.

The first entry of its history keeps them in `follows`. They stay as they are when projects are merged, or the
clone is pointed at another remote.
"""

import math
from collections.abc import Iterable, Mapping

from engram_core.model.memory import Change
from engram_core.project import MARKER_KEY, REMOTE_KEY
from engram_core.text.strings import fingerprint

# The hashes that a team's rule accepts, each with the time until which it does.
Accepted = Mapping[str, float]


def home_of(keys: list[str]) -> str:
    """Returns the home at a place with these keys: its marker and its remote, or else the clone itself."""
    telling = _portable(keys) or keys[:1]
    return " ".join(fingerprint(key) for key in telling)


def joined(homes: Iterable[str]) -> str:
    """Returns the home of what arose in several at once. A rule must accept them all."""
    parts = {part for home in homes for part in home.split()}
    return " ".join(sorted(parts))


def accepted_at(keys: list[str], now: float) -> dict[str, float]:
    """Returns the homes that a rule accepts when it is set at a place with these keys.

    A clone that has a remote brings what arose before it had one, but not what arises if it loses it again.
    """
    portable = _portable(keys)
    accepted = {}
    for key in keys:
        is_outgrown = bool(portable) and key not in portable
        accepted[fingerprint(key)] = now if is_outgrown else math.inf
    return accepted


def is_accepted(first: Change, accepted: Accepted) -> bool:
    """Whether the memory whose history starts with this entry arose in one of the homes."""
    if not first.follows:  # 0.6.1 kept no home, but a project's id is the hash of its first key
        return first.fields.get("project") in accepted
    return accepts(accepted, first.follows, first.time)


def is_from(first: Change, keys: list[str]) -> bool:
    """Whether the memory whose history starts with this entry arose at a place with these keys."""
    return is_accepted(first, {fingerprint(key): math.inf for key in keys})


def accepts(accepted: Accepted, home: str, arose_at: float) -> bool:
    return all(arose_at <= accepted.get(part, -math.inf) for part in home.split())


def _portable(keys: list[str]) -> list[str]:
    return [key for key in keys if key.startswith((MARKER_KEY, REMOTE_KEY))]
