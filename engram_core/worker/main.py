"""The detached worker. It holds the worker lock from its launch, and exits when nothing is due."""

import gc
import os
import sys

from engram_core import paths, settings
from engram_core.errors import EngramError
from engram_core.system import locks, notices


def main() -> None:
    if locks.PASS_TO_CHILDREN:
        os.set_inheritable(int(sys.argv[1]), False)
    # These belong to the session that happened to start this worker, and each job has its own.
    for key in settings.PER_SESSION:
        os.environ.pop(settings.variable(key), None)
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    try:
        from engram_core.app.queue import work
        from engram_core.store import database
        from engram_core.system.logs import log, start_logging
    except ImportError as error:
        remedy = "unset ENGRAM_PYTHON" if os.environ.get("ENGRAM_PYTHON") else "reinstall the plugin"
        notices.post("environment", f"{sys.executable} lacks a dependency ({error}); {remedy}")
        return

    start_logging()
    notices.clear("environment")
    key = "settings"
    try:
        settings.load()
        notices.clear(key)
        key = "worker"
        work(database.connect())
        notices.clear(key)
    except Exception as error:
        log.exception("the worker stopped")
        if isinstance(error, (database.DatabaseError, OSError)):
            cause = database.explain(error)
        else:
            cause = str(error) if isinstance(error, EngramError) else f"see `{paths.command()} log`"
        notices.post(key, f"on hold: {cause}")
