"""The detached worker. It holds the worker lock from its launch, and exits when nothing is due."""

import gc
import os
import sys

from engram_core import settings
from engram_core.app.core import Core
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import opening
from engram_core.store.connection import DatabaseError
from engram_core.system import locks
from engram_core.system.logs import logger_for
from engram_core.system.notices import Notices


def main() -> None:
    if locks.PASS_TO_CHILDREN:
        os.set_inheritable(int(sys.argv[2]), False)
    # These belong to the session that happened to start this worker, and each job has its own.
    for key in settings.PER_SESSION:
        os.environ.pop(settings.variable(key), None)
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    try:
        from engram_core.app.work import work
    except ImportError as error:
        remedy = "unset ENGRAM_PYTHON" if os.environ.get("ENGRAM_PYTHON") else "reinstall the plugin"
        Notices(users_folder()).post(
            "environment", f"{sys.executable} lacks a dependency ({error}); {remedy}"
        )
        return

    Notices(users_folder()).clear("environment")
    key = "settings"
    try:
        settings.load()
        Notices(users_folder()).clear(key)
        key = "worker"
        work(Core.open(users_folder()))
        Notices(users_folder()).clear(key)
    except Exception as error:
        logger_for(users_folder()).exception("the worker stopped")
        if isinstance(error, (DatabaseError, OSError)):
            cause = opening.explain(users_folder(), error).message(users_folder().command())
        else:
            cause = str(error) if isinstance(error, EngramError) else f"see `{users_folder().command()} log`"
        Notices(users_folder()).post(key, f"on hold: {cause}")
