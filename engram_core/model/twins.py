"""Decides which projects look like one repository, from what is known of each. It only ever suspects."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from engram_core import addresses
from engram_core.text.strings import counted

_FEWEST_COMMITS = 2
_FEWEST_FILES = 8  # in common, where nothing else is
_FEWEST_FILES_WITH_A_SIGN = 2  # where a name, a branch or a remote is in common too
_LEAST_SHARE = 0.5  # of the files of the project that has fewer


@dataclass(frozen=True)
class Profile:
    """What shows at once of a project."""

    id: str
    name: str
    root: str
    sessions: int
    has_marker: bool
    has_repository_here: bool
    remotes: set[str]
    addresses: set[str]  # that its remotes lead to
    creation_times: set[str]  # of its repositories
    checkout_of: set[str]  # the projects that its folder was a worktree of
    pool_name: str  # for a worktree that an agent kept, the name of its repository


@dataclass(frozen=True)
class History:
    """What a project's sessions have seen."""

    files: set[str]
    branches: set[str]
    commit_ids: set[str]
    commit_subjects: set[str]
    addresses: set[str]


class Link(NamedTuple):
    doubt: int  # 0 where git's or ssh's own files show it
    reason: str
    may_join_remotes: bool = False


class Group(NamedTuple):
    into: Profile
    reasons: dict[str, str]  # by the id of each other project


def groups(
    profiles: list[Profile], history_of: Callable[[str], History], kept_apart: Collection[frozenset[str]]
) -> list[Group]:
    """Returns the sets of likely twins. The surest links are followed first."""
    links = []
    for first, second in combinations(sorted(profiles, key=_fitness, reverse=True), 2):
        if link := _link_between(first, second, history_of):
            links.append((link, first, second))
    links += _links_by_name(profiles)
    links.sort(key=lambda each: each[0].doubt)

    members_with = {profile.id: [profile] for profile in profiles}
    followed: dict[str, list[tuple[Profile, Link]]] = {profile.id: [] for profile in profiles}
    for link, first, second in links:
        ours = members_with[first.id]
        theirs = members_with[second.id]
        if ours is theirs or not _may_join(ours, theirs, link, kept_apart):
            continue
        followed[first.id].append((second, link))
        followed[second.id].append((first, link))
        ours += theirs
        members_with.update((profile.id, ours) for profile in theirs)

    found = []
    for profile in profiles:
        into, *others = sorted(members_with[profile.id], key=_fitness, reverse=True)
        if others and into is profile:
            found.append(Group(into, _reasons(into, followed)))
    return found


def _links_by_name(profiles: list[Profile]) -> list[tuple[Link, Profile, Profile]]:
    """An import that finds no folder leaves a project with only a name. It may mean its one namesake."""
    links = []
    for imported in profiles:
        if imported.root != imported.name or imported.sessions:
            continue
        name = imported.name.casefold()
        namesakes = [other for other in profiles if other is not imported and other.name.casefold() == name]
        if len(namesakes) == 1:
            links.append((Link(5, "it was imported with the same name as"), namesakes[0], imported))
    return links


def _reasons(into: Profile, followed: dict[str, list[tuple[Profile, Link]]]) -> dict[str, str]:
    """Returns what ties each project to one that is listed before it, and so in the end to `into`."""
    reasons: dict[str, str] = {}
    reached = [into]
    for earlier in reached:
        for profile, link in followed[earlier.id]:
            if profile is into or profile.id in reasons:
                continue
            reason = "it was a worktree of" if earlier.id in profile.checkout_of else link.reason
            reasons[profile.id] = f"{reason} {earlier.name} ({earlier.id[:8]})"
            reached.append(profile)
    return reasons


def _fitness(profile: Profile) -> tuple[bool, bool, bool, bool, int, str]:
    """Ranks the project that the others should go into highest."""
    is_whole = not profile.checkout_of and not profile.pool_name
    return (
        profile.has_repository_here,
        profile.has_marker,
        bool(profile.remotes),
        is_whole,
        profile.sessions,
        profile.id,
    )


def _may_join(
    ours: list[Profile], theirs: list[Profile], link: Link, kept_apart: Collection[frozenset[str]]
) -> bool:
    """A folder that resembles both a fork and its original must not tie the two together."""
    for one in ours:
        for other in theirs:
            if frozenset((one.id, other.id)) in kept_apart:
                return False
            if _is_named(one) and _is_named(other) and not link.may_join_remotes:
                return False
    return True


def _is_named(profile: Profile) -> bool:
    return profile.has_marker or bool(profile.remotes)


def _link_between(first: Profile, second: Profile, history_of: Callable[[str], History]) -> Link | None:
    """Each reason ends where the other project's name is to follow."""
    if first.id in second.checkout_of or second.id in first.checkout_of:
        return Link(0, "it is the checkout of the deleted worktree")
    if first.has_marker or second.has_marker:
        if all(each.has_marker or each.has_repository_here or each.remotes for each in (first, second)):
            return None  # the user has parted them
    elif first.addresses & second.addresses:
        return Link(0, "its remote leads to the same address as that of", may_join_remotes=True)
    elif any(addresses.may_be_aliases(one, other) for one in first.remotes for other in second.remotes):
        return Link(1, "only the host, which may be an SSH alias, parts it from", may_join_remotes=True)
    if _is_named(first) and _is_named(second):
        return None
    if first.creation_times & second.creation_times:
        return Link(1, "its repository was moved or copied from, or to,")
    link = _link_in_history(first, second, history_of(first.id), history_of(second.id))
    if link is None and first.name == second.name and (first.pool_name or second.pool_name):
        return Link(5, "an agent's worktree folder gives it the same name as")
    return link


def _link_in_history(first: Profile, second: Profile, ours: History, theirs: History) -> Link | None:
    if ours.commit_ids & theirs.commit_ids:
        return Link(2, "it had the same commit checked out as")
    if first.has_repository_here and second.has_repository_here:
        return None  # two repositories that began from one template share files, and even subjects
    commits = len(ours.commit_subjects & theirs.commit_subjects)
    if commits >= _FEWEST_COMMITS:
        return Link(2, f"it shares {counted(commits, 'commit')} with")

    files = len(ours.files & theirs.files)
    shares_files = f"it shares {counted(files, 'file')}"
    if files >= _FEWEST_FILES_WITH_A_SIGN:
        if (ours.addresses | first.addresses) & (theirs.addresses | second.addresses):
            return Link(3, f"{shares_files} and a remote with")
        if ours.branches & theirs.branches:
            return Link(3, f"{shares_files} and a branch with")
        if first.name == second.name:
            return Link(4, f"{shares_files} and its name with")
        if _may_stand_beside(first, second, theirs) or _may_stand_beside(second, first, ours):
            return Link(4, f"{shares_files} with its neighbour")
    if files >= _FEWEST_FILES and files >= _LEAST_SHARE * min(len(ours.files), len(theirs.files)):
        return Link(4, f"{shares_files} with")
    return None


def _may_stand_beside(checkout: Profile, worktree: Profile, its_history: History) -> bool:
    """Returns whether a folder is placed and named as `git worktree add ../NAME` tends to leave one."""
    if worktree.has_repository_here or os.path.dirname(worktree.root) != os.path.dirname(checkout.root):
        return False
    branch_names = {branch.rpartition("/")[2] for branch in its_history.branches}
    return checkout.name in worktree.name or worktree.name in branch_names
