"""A wish: the owner's word that a memory is to be shared with a team, or withdrawn from every team.

It is an entry without fields in the memory's own history, so it travels wherever the memory does.
"""

from collections.abc import Iterable
from typing import NamedTuple

from engram_core.model.memory import Change

# The actions of wishes. In the history of a team copy, the first two are those of the memory's owner.
SHARE = "share"
UNSHARE = "unshare"
WITHHOLD = "withhold"  # no wish of the user's: it notes that the memory descends from a withdrawn one
RULE = "rule"  # sets a team's rule, and is logged on no real memory

_ANY_WORDING = "-"


class Wish(NamedTuple):
    clock: int
    is_share: bool
    device: str = ""
    # The rest is for a share.
    team: str = ""
    wording: str = _ANY_WORDING  # the batch of the text that the user meant
    name: str = ""  # the user's, in that team


def terms_of_share(team: str, name: str, wording: str = _ANY_WORDING) -> str:
    """Returns what the entry of a share keeps in `follows`."""
    return f"{team} {wording} {name}"


def is_wish(change: Change) -> bool:
    return change.action in (SHARE, UNSHARE) and not change.fields


def is_about_sharing(change: Change) -> bool:
    """Whether the entry only says if a team may have the memory, and changes nothing in it."""
    return is_wish(change) or change.action == WITHHOLD


def wish_of(change: Change) -> Wish:
    if change.action == UNSHARE:
        return Wish(change.clock, is_share=False, device=change.device)
    team, _, rest = change.follows.partition(" ")
    wording, _, name = rest.partition(" ")
    return Wish(change.clock, is_share=True, device=change.device, team=team, wording=wording, name=name)


def in_history(history: list[Change]) -> list[Wish]:
    """Returns a memory's wishes, bar a share of a wording that has not reached this device."""
    wordings = {change.batch for change in history if "text" in change.fields}
    wishes = [wish_of(change) for change in history if is_wish(change)]
    return [wish for wish in wishes if wish.wording == _ANY_WORDING or wish.wording in wordings]


def latest(wishes: Iterable[Wish]) -> Wish | None:
    """Returns the last wish. Of two with one clock, a withdrawal goes first, then one with its terms."""
    return max(wishes, key=lambda wish: (wish.clock, not wish.is_share, wish.device), default=None)
