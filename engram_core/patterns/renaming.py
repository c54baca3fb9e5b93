"""Lets an error's pattern keep the key that it had under an earlier signature.

The user's dismissal, the page with their notes and every link to it go by that key.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping

from engram_core.model.pattern import Pattern
from engram_core.store import pages, patterns, tallies
from engram_core.store.connection import Connection


def keys_by_signature(db: Connection, project: str, previous: Mapping[str, Pattern]) -> dict[str, str]:
    """Returns the key for each signature that has taken the place of an earlier one."""
    former = _former_signatures(db, project)
    if not former:
        return {}
    dismissed = patterns.dismissed_keys(db, project, "error")
    with_notes = pages.keys_with_notes(db, project, "error")

    def claim(key: str) -> tuple[bool, bool, int]:
        sessions = previous[key].count if key in previous else 0
        return key in dismissed, key in with_notes, sessions

    return {signature: max([signature, *olds], key=claim) for signature, olds in former.items()}


def _former_signatures(db: Connection, project: str) -> dict[str, list[str]]:
    """An old signature that now has several causes, as a log line has, goes only to one with most of them."""
    successors: dict[str, Counter[str]] = defaultdict(Counter)
    for tally in tallies.of_kind(db, project, "renamed"):
        old, _, new = tally.key.partition("\n")
        successors[old][new] = tally.sessions

    former = defaultdict(list)
    for old, sessions_by_new in successors.items():
        ((new, sessions),) = sessions_by_new.most_common(1)
        if sessions * 2 > sessions_by_new.total():
            former[new].append(old)
    return former
