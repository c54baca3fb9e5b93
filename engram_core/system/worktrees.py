"""Works out whose worktree a folder was, once it is gone: from git's own list, or from how it is named.

A path may come from another system's transcript, so either slash parts it.
"""

import os
from typing import NamedTuple

from engram_core import paths
from engram_core.system import git_files
from engram_core.text.regexes import regex

_MOST_NEIGHBOURS = 500  # entries of one folder that are looked at
_GUARDED_FOLDERS = ("Desktop", "Documents", "Downloads")  # macOS asks the user before a look into these

_HOME = regex(
    r"(?:[A-Za-z]:|/mnt/\w|/var)?/(?:Users|home)/[^/]+|/root|(?:[A-Za-z]:)?"
)  # or the top of a drive
# Each pattern has the worktree as its whole match. A name that a person gives may have slashes, as a
# branch's does, so it takes the rest of the path.
_KEPT_BY_AGENT = regex(r"(?P<checkout>.*?)/\.(?:claude|gemini)/worktrees/[^/]+")
_KEPT_BY_HAND = regex(r"(?P<checkout>.*?)(?:/\.worktrees?|(?<!/)\.worktrees)/.+")
# This one also fits folders of other kinds, so it counts only where the checkout still stands.
_MAYBE_KEPT = regex(r"(?P<checkout>.*?)(?:-worktrees|__worktrees|/\.(?:codex|cursor)/worktrees)/.+")
# These hold the worktrees of all repositories, and give only the repository's name.
_POOLS = (
    regex(r".*/\.codex/worktrees/[^/]+/(?P<name>[^/]+)"),
    regex(r".*/(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/(?P<name>[^/]+)/[^/]+"),
)


class Worktree(NamedTuple):
    top: str
    checkout: str = ""  # the folder of its repository, which may be gone too
    name: str = ""  # the repository's, where only that is known


def once_at(folder: str, repository_around: str = "") -> Worktree | None:
    """Returns the worktree that a missing folder was, or was in. `repository_around` is a checkout's top."""
    candidates = [repository_around] if repository_around else _checkouts_near(folder)
    for checkout in candidates:
        common_folder = git_files.common_folder_of(git_files.git_folder_of(checkout))
        if top := listed_top(common_folder, folder):
            return Worktree(top, checkout)
    by_name = by_layout(folder)
    if by_name is None or len(by_name.checkout) < len(repository_around):
        return None  # it was only a folder in that repository
    return by_name


def listed_top(common_folder: str, folder: str) -> str:
    """Returns the top of the worktree that holds the folder, if the repository lists one, or else ""."""
    for name in _names_in(f"{common_folder}/worktrees"):
        entry = f"{common_folder}/worktrees/{name}"
        link = paths.read_text(f"{entry}/gitdir")  # the worktree's `.git`, maybe as a relative path
        if not link:
            continue
        top = os.path.dirname(os.path.realpath(os.path.join(entry, link)))
        if folder == top or folder.startswith(top + os.sep):
            return top
    return ""


def _checkouts_near(folder: str) -> list[str]:
    """Returns the checkouts in the nearest two folders above it that still exist."""
    nearest = folder
    while not os.path.isdir(nearest) and nearest != os.path.dirname(nearest):
        nearest = os.path.dirname(nearest)
    found = []
    for parent in (nearest, os.path.dirname(nearest)):
        if parent == os.path.dirname(parent):
            break
        names = [name for name in _names_in(parent) if name not in _GUARDED_FOLDERS]
        found += [os.path.join(parent, name) for name in names[:_MOST_NEIGHBOURS]]
        if _is_home(parent):
            break
    return [neighbour for neighbour in found if git_files.git_folder_of(neighbour)]


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def by_layout(folder: str) -> Worktree | None:
    """Returns the worktree that a folder's path alone shows it to be in."""
    slashed = folder.replace("\\", "/")
    for layout in (_KEPT_BY_HAND, _KEPT_BY_AGENT, _MAYBE_KEPT):
        match = layout.match(slashed)
        if match is None:
            continue
        checkout = folder[: match.end("checkout")]
        if _is_home(checkout):
            continue
        may_have_gone = layout is not _MAYBE_KEPT and not os.path.exists(checkout)
        if may_have_gone or git_files.git_folder_of(checkout):
            return Worktree(folder[: match.end()], checkout)
    for pool in _POOLS:
        if match := pool.match(slashed):
            return Worktree(folder[: match.end()], name=match["name"])
    return None


def _is_home(folder: str) -> bool:
    if _HOME.fullmatch(folder.replace("\\", "/")):
        return True
    return folder == os.path.realpath(os.path.expanduser("~"))


def path_in_checkout(path: str, root: str) -> str | None:
    """Returns a file's path from the top of its worktree, if that and `root` are nested in one checkout.

    Either may be the checkout itself. The result is "" if the worktree's top cannot be told, and None if the
    file is in no other worktree of that checkout.
    """
    own = by_layout(root)
    checkout = own.checkout if own and own.checkout else root
    theirs = by_layout(path)
    if theirs is None or theirs.checkout != checkout:
        is_in_checkout = checkout != root and _is_below(path, checkout)
        return _below(checkout, path) if is_in_checkout and not _is_below(path, root) else None
    if checkout != root and _is_below(path, root):
        return None
    top = theirs.top if theirs.top != path else _top_above(path, checkout)
    return _below(top, path) if top else ""


def _top_above(file: str, checkout: str) -> str:
    """Returns the top of a worktree whose name may have any number of parts, or ""."""
    slashed = file.replace("\\", "/")
    name_starts = slashed.index("/", slashed.index("worktree", len(checkout))) + 1
    tops = [file[:end] for end in range(name_starts, len(file)) if slashed[end] == "/"]
    for top in tops:
        if git_files.git_folder_of(top):
            return top
    git_folder = git_files.git_folder_of(checkout)
    if git_folder and (listed := listed_top(git_files.common_folder_of(git_folder), file)):
        return listed
    for top in tops:
        first_part = _below(top, file).partition("/")[0]
        if os.path.exists(os.path.join(checkout, first_part)):
            return top
    return tops[0] if len(tops) == 1 else ""


def _is_below(path: str, folder: str) -> bool:
    return path.startswith((f"{folder}/", f"{folder}\\"))


def _below(folder: str, path: str) -> str:
    return path[len(folder) + 1 :].replace("\\", "/")
