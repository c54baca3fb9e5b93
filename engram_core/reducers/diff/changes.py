"""Lists the files that differ. It uses git's plumbing, which obeys no diff setting and writes no index."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import Literal

from engram_core.errors import TooLarge
from engram_core.reducers import file_kinds
from engram_core.reducers.checkout import Checkout
from engram_core.reducers.diff.ranges import Compared

Action = Literal["changed", "added", "deleted", "renamed"]

_ACTIONS: dict[str, Action] = {"A": "added", "D": "deleted", "R": "renamed"}
_FLAGS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--relative", "--find-renames")
_MOST_UNTRACKED_READ = 1000
_LONGEST_PATCH = 2 * 2**20
_SNIFFED_BYTES = 8000  # git takes a file for binary if these hold a zero
_SHA1_DIGITS = 40


@dataclass
class FileChange:
    path: str
    action: Action
    old_path: str = ""  # of a renamed file
    old_blob: str = ""
    added: int = 0  # lines
    removed: int = 0
    is_binary: bool = False
    states: list[str] = field(default_factory=list)  # staged, unstaged, untracked or in conflict


def find(checkout: Checkout, compared: Compared) -> list[FileChange]:
    changes = _tracked(checkout, compared)
    if compared.new:
        return changes
    return _with_working_tree(checkout, compared, changes)


def patch_of(checkout: Checkout, compared: Compared, change: FileChange) -> list[str]:
    """Returns all of a file's lines, each after a +, a - or a space. A huge file has none."""
    paths = [f":(literal){path}" for path in (change.path, change.old_path) if path]
    try:
        if "untracked" in change.states and change.action == "added":
            text = checkout.read(change.path).decode("utf-8-sig", "replace")
            return [f"+{line}" for line in text.split("\n")]
        arguments = _diff_arguments(compared, "--patch", f"--unified={_LONGEST_PATCH}")
        patch = checkout.git(*arguments, "--", *paths, most=_LONGEST_PATCH)
    except (OSError, TooLarge):
        return []
    return patch.replace("\ufeff", "").partition("\n@@")[2].split("\n")[1:]


def _diff_arguments(compared: Compared, *output: str) -> list[str]:
    if compared.new:
        return ["diff-tree", "-r", *_FLAGS, *output, compared.old, compared.new]
    return ["diff-index", *_FLAGS, *output, compared.old]


def _tracked(checkout: Checkout, compared: Compared) -> list[FileChange]:
    """Git prints a record for each file, and then the counts for each."""
    arguments = _diff_arguments(compared, "--raw", "--numstat", "-z")
    fields = iter(checkout.git_list(*arguments, *checkout.pathspec))
    changes = {}
    for record in fields:
        if record.startswith(":"):
            _, _, old_blob, _, status = record.split()
            old_path = next(fields) if status.startswith("R") else ""
            path = next(fields)
            changes[path] = FileChange(path, _ACTIONS.get(status[0], "changed"), old_path, old_blob)
            continue
        added, removed, path = record.split("\t", 2)
        if not path:  # a rename, whose two paths follow
            next(fields)
            path = next(fields)
        if added == "-":
            changes[path].is_binary = True
        else:
            changes[path].added = int(added)
            changes[path].removed = int(removed)
    return list(changes.values())


def _with_working_tree(checkout: Checkout, compared: Compared, tracked: list[FileChange]) -> list[FileChange]:
    """Adds the untracked files, and drops those that were only touched, which the plumbing lists too."""
    states = _states(checkout)
    committed = set()
    if compared.is_range and compared.head:
        listing = ["diff-tree", "-r", "--name-only", "--relative", "-z", compared.old, compared.head]
        committed = set(checkout.git_list(*listing))
    changes = {each.path: each for each in tracked if each.path in states or each.path in committed}
    moved = {change.old_path for change in changes.values()}
    untracked = []
    for path, its_states in states.items():
        if its_states == ["untracked"] and path not in changes:
            untracked.append(FileChange(path, "added", states=its_states))
        elif path not in moved:
            changes.setdefault(path, FileChange(path, "changed")).states = its_states

    deleted = {change.old_blob: change for change in changes.values() if change.action == "deleted"}
    written = [change for change in untracked if not file_kinds.is_generated(change.path)]
    for change in written[:_MOST_UNTRACKED_READ]:
        content = _content(checkout, change.path)
        source = deleted.pop(_blob_id(content, like=compared.old), None) if content else None
        if source:  # it was moved without `git mv`
            change.action = "renamed"
            change.old_path = source.path
            del changes[source.path]
        elif b"\0" in content[:_SNIFFED_BYTES]:
            change.is_binary = True
        else:
            change.added = len(content.splitlines())
    return [*changes.values(), *untracked]


def _states(checkout: Checkout) -> dict[str, list[str]]:
    prefix = checkout.git("rev-parse", "--show-prefix").removesuffix("\n")
    flags = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"]
    states: dict[str, list[str]] = {}
    for record in checkout.git_list("status", *flags, *checkout.pathspec):
        path = record[3:].removeprefix(prefix)
        states.setdefault(path, []).extend(_states_for(record[:2]))
    return states


def _states_for(code: str) -> list[str]:
    """The code has one letter for the index and one for the working tree."""
    if code == "??":
        return ["untracked"]
    if "U" in code or code in ("AA", "DD"):
        return ["in conflict"]
    return [state for state, letter in zip(("staged", "unstaged"), code, strict=True) if letter != " "]


def _content(checkout: Checkout, path: str) -> bytes:
    """Returns nothing for a link, a repository inside this one, or a large file."""
    if os.path.islink(checkout.root / path):
        return b""
    try:
        return checkout.read(path)
    except OSError:
        return b""


def _blob_id(content: bytes, like: str) -> str:
    """Returns the id that git would give the content, in a repository whose ids are like that one."""
    algorithm = "sha1" if len(like) == _SHA1_DIGITS else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
