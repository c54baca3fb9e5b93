"""Keeps the data folder safe and small: the daily backup, and pruning what is old or left over."""

import re
import time
from pathlib import Path

from engram_core import paths
from engram_core.app.core import Core
from engram_core.store import backups, hints, inbox, jobs, opening, pages, spool
from engram_core.store.connection import DatabaseError
from engram_core.system import processes

_LEFTOVER = re.compile(r".+\.(\d{1,9})\.tmp(?:-journal|-wal|-shm)?")
_JOBS_KEPT_FOR = 90 * 86400  # `digest --backfill` can still take the session up


def keep_up(core: Core) -> None:
    now = time.time()
    spool.forget_drained(core.db)
    hints.prune(core.db, now)
    jobs.prune(core.db, now - _JOBS_KEPT_FOR)
    inbox.prune_files(core.folder, now)
    remove_leftovers(core)
    if not backups.todays(core.folder).exists():
        back_up(core)
    backups.prune(core.folder, now)


def back_up(core: Core) -> list[str]:
    """Returns why it could not, which is also told once."""
    try:
        backups.take(core.db)
    except (DatabaseError, OSError) as error:
        core.notices.post(
            "backup",
            problem := f"no backup was made: {opening.explain(core.folder, error).message(core.command)}",
        )
        return [problem]
    core.notices.clear("backup")
    return []


def remove_leftovers(core: Core) -> None:
    """The files that a killed process was writing."""
    own = ("", paths.BACKUPS, paths.BRIEFS, paths.NOTICES, paths.OFF, paths.RUN, paths.SPOOL, "bin")
    files = [file for name in own for file in Path(core.folder.file(name)).glob("*.tmp*")]
    files += [file for folder in pages.folders(core.db) for file in Path(folder).glob("*.*.*.tmp")]
    for file in files:
        if (found := _LEFTOVER.fullmatch(file.name)) and processes.is_gone(int(found[1])):
            file.unlink(missing_ok=True)
