"""Chooses the resume point that a brief leads with. Hooks import this."""

from __future__ import annotations

import os
from collections import namedtuple

from engram_core.project import REPOSITORY_KEY
from engram_core.store.resume import LIFETIME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place, ResumePoint

_RECENT = 86400  # an attended session of the last day outranks any unattended run

# The highest rank wins. Each field only decides between points that are equal in all the fields before it.
_Rank = namedtuple(
    "_Rank", ["is_substantial", "is_attended_enough", "same_worktree", "same_worktree_or_branch", "as_of"]
)


def is_live(point: ResumePoint, now: float) -> bool:
    return now - point["as_of"] < LIFETIME


def is_attended_work(point: ResumePoint) -> bool:
    return point["attended"] and point["substantial"]


def outranks_scripts(point: ResumePoint, now: float) -> bool:
    return is_attended_work(point) and now - point["as_of"] < _RECENT


def choose(points: list[ResumePoint], place: Place, now: float) -> ResumePoint | None:
    """Returns the point that best says where work at this place stopped, or None if all have expired."""
    live = [point for point in points if is_live(point, now)]
    prefer_attended = any(outranks_scripts(point, now) for point in live)
    return max(live, key=lambda point: _rank(point, place, prefer_attended), default=None)


def _rank(point: ResumePoint, place: Place, prefer_attended: bool) -> _Rank:
    same_branch = bool(place["branch"]) and point["branch"] == place["branch"]
    if point["device"]:
        # Another device's work carries on in the main checkout, and in a worktree on its branch.
        same_worktree = same_branch or not _is_linked_worktree(place)
    else:
        same_worktree = point["worktree"] == place["root"]
    return _Rank(
        is_substantial=bool(point["substantial"]),
        is_attended_enough=bool(point["attended"]) or not prefer_attended,
        same_worktree=same_worktree,
        same_worktree_or_branch=same_worktree or same_branch,
        as_of=point["as_of"],
    )


def _is_linked_worktree(place: Place) -> bool:
    """Returns whether the place's repository lies outside it, as after `git worktree add`."""
    inside = f"{REPOSITORY_KEY}{place['root']}{os.sep}"
    return any(key.startswith(REPOSITORY_KEY) and not key.startswith(inside) for key in place["keys"])
