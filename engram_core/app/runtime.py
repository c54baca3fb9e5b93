"""Finds the interpreter that has Engram's dependencies. Every command starts here, so it imports little."""

import time

from engram_core.data_folder import DataFolder
from engram_core.setup import environment, launcher
from engram_core.store import event_files


def is_built() -> bool:
    return bool(environment.ready_python())


def require_buildable() -> None:
    environment.require_buildable()


def python() -> str:
    """Returns the interpreter's path. It first builds the environment if need be, which takes a while."""
    return environment.ensure()


def prepare_for_worker(folder: DataFolder, retry_now: bool) -> str:
    """Returns the interpreter's path, like `python`. `retry_now` builds even if that has failed lately.

    First it does what must not wait for a build that may keep failing.
    """
    event_files.prune(folder, time.time())
    launcher.write_launcher(folder)
    if retry_now:  # a session has just started, so its process is still there
        from engram_core.agents.claude_code import executable

        executable.remember_running(folder)
    return environment.ensure(retry_now=retry_now)


def enter(python: str) -> bool:
    """Makes this process stand for that interpreter, which saves a start. Returns False if it cannot."""
    return environment.enter(python)
