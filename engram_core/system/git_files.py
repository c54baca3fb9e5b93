"""Reads a repository's state from git's own files, as running git would double a hook's time.

A worktree's *git folder* holds its HEAD. The *common folder* holds what all worktrees share, such as the
configuration and the branches. In a plain clone both are `.git`. Hooks import this.
"""

import os

from engram_core.paths import read_text

_BRANCH_PREFIX = "refs/heads/"
_LONGEST_COMMIT_ID = 64


def git_folder_of(folder: str) -> str:
    """Returns the git folder of the worktree whose top is `folder`, or "" if it is no such top."""
    path = f"{folder}/.git"
    if os.path.isfile(path):  # a linked worktree or a submodule: the file says "gitdir: PATH"
        path = os.path.join(folder, read_text(path).removeprefix("gitdir:").strip())
    return path if os.path.isfile(f"{path}/HEAD") else ""


def common_folder_of(git_folder: str) -> str:
    return os.path.realpath(os.path.join(git_folder, read_text(f"{git_folder}/commondir")))


def birthmark(common_folder: str) -> str:
    """Returns "INODE:TIME" of a file that git writes only once, when it makes the repository, or else "".

    It survives renaming the folder.
    """
    try:
        stat = os.stat(f"{common_folder}/description")
    except OSError:
        return ""
    return f"{stat.st_ino}:{stat.st_mtime_ns}"


def remote_url(common_folder: str) -> str:
    """Returns the address of `origin`, or else that of the first remote, or else ""."""
    url_by_section: dict[str, str] = {}
    section = ""
    for raw_line in read_text(f"{common_folder}/config").splitlines():
        line = raw_line.strip()
        if line.startswith("["):
            section = line
        elif section.startswith("[remote "):
            key, _, value = line.partition("=")
            if key.strip().lower() == "url":
                url_by_section.setdefault(section, value.strip().strip('"'))
    origin = url_by_section.get('[remote "origin"]')
    if origin:
        return origin
    return next(iter(url_by_section.values()), "")


class Head:
    """What a worktree has checked out. `branch` and `commit` are each "" where there is none."""

    def __init__(self, git_folder: str, common_folder: str) -> None:
        self.branch = ""
        self.commit = ""
        head = read_text(f"{git_folder}/HEAD")
        if not head.startswith("ref:"):  # detached
            self.commit = head[:_LONGEST_COMMIT_ID]
            self.branch = _branch_set_aside(git_folder, common_folder)
            return
        ref = head.removeprefix("ref:").strip()
        if ref.endswith("/.invalid"):  # reftable storage, which only git can read
            return
        self.branch = ref.removeprefix(_BRANCH_PREFIX)
        self.commit = _commit_of(common_folder, ref)[:_LONGEST_COMMIT_ID]


def _branch_set_aside(git_folder: str, common_folder: str) -> str:
    """Returns the branch that a rebase or a bisection will return to, or ""."""
    for backend in ("rebase-merge", "rebase-apply"):
        ref = read_text(f"{git_folder}/{backend}/head-name")
        if ref.startswith(_BRANCH_PREFIX):
            return ref.removeprefix(_BRANCH_PREFIX)
    start = read_text(f"{git_folder}/BISECT_START")  # a branch's name, or a commit
    return start if start and _commit_of(common_folder, _BRANCH_PREFIX + start) else ""


def _commit_of(common_folder: str, ref: str) -> str:
    commit = read_text(f"{common_folder}/{ref}")
    if commit:
        return commit
    # Each line is "COMMIT REF". The file can be long, so it is searched and not split.
    packed_refs = read_text(f"{common_folder}/packed-refs") + "\n"
    before_ref, match, _ = packed_refs.partition(f" {ref}\n")
    if not match:
        return ""
    return before_ref.rpartition("\n")[2]
