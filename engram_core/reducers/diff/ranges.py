"""Turns a typed range into the two things to compare. Only the ids that git has resolved go on to a diff."""

import re
from dataclasses import dataclass

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.reducers.checkout import Checkout, GitFailed

SHORT_ID = 7
_HEAD = re.compile(r"^(HEAD|@)?(?=$|[~^])")
_EXAMPLES = "give one such as main..HEAD, v1.0..v1.1 or HEAD~3"


@dataclass(frozen=True)
class Compared:
    old: str  # a commit, or the empty tree
    new: str  # a commit; empty for the working tree
    head: str  # the newest commit that is covered; empty before the first
    label: str  # as typed, but with the branch in place of HEAD, so that it means the same on any branch
    is_range: bool = True


def resolve(checkout: Checkout, typed: str) -> Compared:
    limits.check("the range", typed, limits.LABEL)
    if typed.startswith("-") or not typed.isprintable():
        raise Invalid(f"{checkout.quote(typed, limits.LABEL)} is not a range", _EXAMPLES)
    checkout.git("rev-parse", "--git-dir")  # so that a repository that git refuses is not taken for a new one
    head = _commit(checkout, "HEAD")
    if typed in ("", "HEAD", "@"):
        return Compared(head or _empty_tree(checkout), "", head, _branch(checkout), is_range=False)

    if ".." in typed:
        start, end = re.split(r"\.{2,3}", typed, maxsplit=1)
        old = _require_commit(checkout, start or "HEAD")
        new = _require_commit(checkout, end or "HEAD")
        label = f"{_named(checkout, start)}..{_named(checkout, end)}"
        return Compared(_fork_point(checkout, old, new), new, new, label)
    if typed.endswith("^!"):
        new = _require_commit(checkout, typed.removesuffix("^!"))
        parent = _commit(checkout, f"{new}^") or _empty_tree(checkout)
        return Compared(parent, new, new, f"commit {new[:SHORT_ID]}")
    old = _fork_point(checkout, _require_commit(checkout, typed), head)
    return Compared(old, "", head, f"{_branch(checkout)} since {_named(checkout, typed)}")


def _branch(checkout: Checkout) -> str:
    return checkout.branch or f"the detached HEAD of {checkout.root.name}"


def _named(checkout: Checkout, revision: str) -> str:
    return _HEAD.sub(lambda _: checkout.branch or "HEAD", revision, count=1)


def _commit(checkout: Checkout, revision: str) -> str:
    """Returns its id, or "" if there is no such commit."""
    try:
        found = checkout.git("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}").strip()
    except GitFailed:
        return ""
    return found if found.isalnum() else ""  # for ^main, git prints ^ID


def _require_commit(checkout: Checkout, revision: str) -> str:
    commit = "" if revision.startswith("-") else _commit(checkout, revision)
    if commit:
        return commit
    if not _commit(checkout, "HEAD"):
        raise Invalid(f"{_branch(checkout)} has no commits yet", "leave the range out")
    raise Invalid(f"git knows no commit {checkout.quote(revision, limits.LABEL)} for the range", _EXAMPLES)


def _fork_point(checkout: Checkout, old: str, new: str) -> str:
    """What the older side has gained since the two parted is no part of the newer side's work."""
    try:
        return checkout.git("merge-base", old, new).strip()
    except GitFailed:  # they have no common history
        return old


def _empty_tree(checkout: Checkout) -> str:
    return checkout.git("hash-object", "-t", "tree", "--stdin").strip()
