"""Asks git about a repository of the user's, without writing to it or leaving anything running."""

import os
import subprocess

_GIT = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false"]
_SECONDS = 5


def ask(worktree: str, *arguments: str, stdin: str = "") -> str | None:
    """Returns what git prints, or None if it fails, is missing or takes too long."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        run = subprocess.run(
            [*_GIT, "-C", worktree, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            env={**env, "GIT_NO_LAZY_FETCH": "1"},  # a partial clone must not reach for the network
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return run.stdout if run.returncode == 0 else None
