"""Tells whether a branch's work has reached a repository's main line, by a merge, a rebase or a squash."""

from engram_core.system import git

_USUAL_MAIN_LINES = ("main", "master", "trunk", "develop")
_LOCAL = "refs/heads/"
_REMOTE = "refs/remotes/origin/"
_MOST_COMMITS_COMPARED = 200
_MOST_MOVES_READ = 2000
_CHECKOUT = "checkout: moving from "
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color")  # runs no program that the repository names


class Branches:
    """A repository's branches, as they are when this is made."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._commits: dict[str, str] = {}
        self._landed: dict[str, bool] = {}
        self._main_lines = set(_USUAL_MAIN_LINES)
        listed = self._ask("for-each-ref", "--format=%(refname) %(objectname) %(symref)", _LOCAL, _REMOTE)
        for line in listed.splitlines():
            ref, commit, target = line.split(" ")
            self._commits[ref] = commit
            if target:  # origin/HEAD
                self._main_lines.add(target.removeprefix(_REMOTE))

    def is_main_line(self, branch: str) -> bool:
        return branch in self._main_lines

    def tip_of(self, branch: str) -> str:
        """Returns "" for a branch that is not here."""
        return self._commits.get(_LOCAL + branch) or self._commits.get(_REMOTE + branch, "")

    def main_tips(self) -> list[str]:
        refs = [prefix + name for prefix in (_LOCAL, _REMOTE) for name in self._main_lines]
        return sorted({self._commits[ref] for ref in refs if ref in self._commits})

    def was_last_moved_by_a_commit(self, branch: str) -> bool:
        """Returns False for a branch that was only made, or brought up to date with another."""
        return self._ask("reflog", "-1", "--format=%gs", _LOCAL + branch, "--").startswith("commit")

    def last_work_on_deleted(self, branch: str, since: str) -> str:
        """Returns where a deleted branch ended, if commits were made on it after the commit `since`.

        Its own reflog went with it, but that of HEAD tells what was done while it was checked out here.
        """
        if _LOCAL + branch in self._commits:
            return ""
        moves = self._ask("reflog", f"-{_MOST_MOVES_READ}", "--format=%H %gs", "HEAD", "--")
        tip = ""
        is_on_branch = False
        has_commits = False
        for move in moves.splitlines():  # the newest first
            commit, _, action = move.partition(" ")
            if is_on_branch:
                if commit == since:
                    return tip if has_commits else ""
                tip = tip or commit
                has_commits = has_commits or action.startswith("commit")
            if action.startswith(_CHECKOUT):
                is_on_branch = action.startswith(f"{_CHECKOUT}{branch} to ")
        return ""

    def has_landed(self, tip: str) -> bool:
        if tip not in self._landed:
            self._landed[tip] = any(self._has_landed_on(main, tip) for main in self.main_tips())
        return self._landed[tip]

    def _has_landed_on(self, main: str, tip: str) -> bool:
        fork = self._ask("merge-base", main, tip).strip()
        if fork == tip:
            return True
        if fork in ("", main):
            return False
        on_main = self._patch_ids(self._patches(f"{fork}..{main}"))
        each_commit = self._patch_ids(self._patches(f"{fork}..{tip}"))
        squashed = self._patch_ids(self._ask("diff", *_PLAIN_DIFF, fork, tip))
        return any(patches and patches <= on_main for patches in (each_commit, squashed))

    def _patches(self, commits: str) -> str:
        most = f"--max-count={_MOST_COMMITS_COMPARED}"
        return self._ask("log", "--patch", "--no-merges", "--format=commit %H", most, *_PLAIN_DIFF, commits)

    def _patch_ids(self, patches: str) -> set[str]:
        listed = git.ask(self._root, "patch-id", "--stable", stdin=patches) or ""
        return {line.partition(" ")[0] for line in listed.splitlines()}

    def _ask(self, *arguments: str) -> str:
        return git.ask(self._root, *arguments) or ""
