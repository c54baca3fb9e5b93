"""The detached worker. It holds the worker lock from its launch, and exits when nothing is due.

Its arguments are the data folder and the lock's descriptor.
"""

import gc
import os
import sys
from typing import NoReturn

from engram_core.app import failures
from engram_core.app.core import Core
from engram_core.data_folder import DataFolder
from engram_core.errors import EngramError
from engram_core.settings import PER_SESSION, variable
from engram_core.system import locks

_GC_THRESHOLD = 200_000  # importing makes many objects and no garbage

_ENVIRONMENT_NOTICE = "environment"
_SETTINGS_NOTICE = "settings"
_WORKER_NOTICE = "worker"


def main() -> None:
    if locks.PASS_TO_CHILDREN:
        os.set_inheritable(int(sys.argv[2]), False)  # a model call must not keep the lock
    run(DataFolder(sys.argv[1]))


def run(folder: DataFolder) -> NoReturn:
    """Does what is due, and ends the process."""
    _drop_inherited_switches()
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    core = Core.open(folder)
    _work_or_report(core)
    core.close()
    os._exit(0)  # the interpreter's teardown would take as long as reading a turn


def _work_or_report(core: Core) -> None:
    try:
        from engram_core.app.work import work  # the first import that needs more than the standard library
    except ImportError as error:
        remedy = "unset ENGRAM_PYTHON" if os.environ.get("ENGRAM_PYTHON") else "reinstall the plugin"
        core.notices.post(_ENVIRONMENT_NOTICE, f"{sys.executable} lacks a dependency ({error}); {remedy}")
        return
    core.notices.clear(_ENVIRONMENT_NOTICE)

    problem = core.unchecked_settings.problem
    if problem:
        core.log.error("the worker stopped: %s", problem)
        core.notices.post(_SETTINGS_NOTICE, f"on hold: {problem}")
        return
    core.notices.clear(_SETTINGS_NOTICE)

    try:
        work(core, in_full=core.notices.was_posted(_WORKER_NOTICE))  # what failed may have been a chore
    except Exception as error:
        core.log.exception("the worker stopped")
        core.notices.post(_WORKER_NOTICE, f"on hold: {_explain(core, error)}")
    else:
        core.notices.clear(_WORKER_NOTICE)


def _drop_inherited_switches() -> None:
    """They belong to the session that happened to start this worker, and each job has its own.

    They leave the environment itself, as the sync worker inherits it from here.
    """
    for key in PER_SESSION:
        os.environ.pop(variable(key), None)


def _explain(core: Core, error: Exception) -> str:
    if isinstance(error, failures.STORE_FAILURES):
        return failures.explain(core, error).message(core.command)
    if isinstance(error, EngramError):
        return error.message(core.command)
    return f"see `{core.command} log`"
