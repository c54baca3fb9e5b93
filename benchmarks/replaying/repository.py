"""A stand-in for the recorded repository: its checkouts as worktrees, its branches, and empty files."""

import os
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

_TRUNK = "main"


class Repository:
    def __init__(self, checkouts: list[Path], touched: Iterable[str], env: dict[str, str]) -> None:
        """`checkouts` has an entry for each session, so that the most used one can be the main one."""
        self._env = env
        self._checkouts = sorted(set(checkouts))
        self._branch_of: dict[Path, str] = {}
        self._branches = {_TRUNK}
        outermost = [each for each in checkouts if not set(each.parents).intersection(checkouts)]
        [(main, _)] = Counter(outermost).most_common(1)

        main.mkdir(parents=True, exist_ok=True)
        self._git(main, "init", "-b", _TRUNK)
        self._git(main, "remote", "add", "origin", f"git@example.invalid:team/{main.name}.git")
        self._make_files(main, touched)
        self._git(main, "add", "--all")
        self._git(main, "commit", "--allow-empty", "-m", "Start")
        (main / ".git/info").mkdir(exist_ok=True)
        (main / ".git/info/exclude").write_text("*\n")  # a worktree inside it is no uncommitted work
        for checkout in self._checkouts:
            if checkout != main:
                self._git(main, "worktree", "add", "--detach", str(checkout))

    def enter(self, cwd: Path, branch: str) -> None:
        """Makes the folder, and puts its checkout on the branch. Does nothing outside the checkouts."""
        checkout = self._checkout_of(cwd)
        if checkout is None:
            return
        cwd.mkdir(parents=True, exist_ok=True)
        if not branch or self._branch_of.get(checkout) == branch:
            return
        self._branch_of[checkout] = branch
        if branch == "HEAD":
            self._git(checkout, "checkout", "--detach")
            return
        if branch not in self._branches:
            self._add_branch(checkout, branch)
        self._git(checkout, "symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def _add_branch(self, checkout: Path, branch: str) -> None:
        # Without a commit of its own, it would look merged.
        commit = self._git(checkout, "commit-tree", f"{_TRUNK}^{{tree}}", "-p", _TRUNK, "-m", branch)
        # Git cannot hold both "a" and "a/b", so the recorded repository had deleted the one.
        clashing = {
            old for old in self._branches if old.startswith(f"{branch}/") or branch.startswith(f"{old}/")
        }
        for old in clashing:
            self._git(checkout, "update-ref", "-d", f"refs/heads/{old}")
        self._git(checkout, "update-ref", f"refs/heads/{branch}", commit)
        self._branches = self._branches - clashing | {branch}

    def _checkout_of(self, path: Path) -> Path | None:
        return next((each for each in reversed(self._checkouts) if path.is_relative_to(each)), None)

    def _make_files(self, main: Path, touched: Iterable[str]) -> None:
        relative = set()
        for name in touched:
            path = Path(os.path.normpath(name))
            checkout = self._checkout_of(path)
            if checkout and not any(other.is_relative_to(path) for other in self._checkouts):
                relative.add(path.relative_to(checkout))
        folders = {parent for path in relative for parent in path.parents}
        for path in relative - folders:
            if ".git" not in path.parts:
                (main / path).parent.mkdir(parents=True, exist_ok=True)
                (main / path).touch()

    def _git(self, folder: Path, *arguments: str) -> str:
        command = ["git", "-C", str(folder), *arguments]
        run = subprocess.run(command, env=self._env, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"git {' '.join(arguments)} failed: {run.stderr}")
        return run.stdout.strip()
