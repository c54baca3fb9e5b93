"""Keeps the data folder safe and small: the daily backup, and pruning what is old or left over."""

import re
import time
from pathlib import Path

from engram_core import paths
from engram_core.store import backups, database, hints, inbox, jobs, pages, spool
from engram_core.store.database import Connection
from engram_core.system import notices, processes

_LEFTOVER = re.compile(r".+\.(\d{1,9})\.tmp(?:-journal|-wal|-shm)?")
_JOBS_KEPT_FOR = 90 * 86400  # `digest --backfill` can still take the session up


def keep_up(db: Connection) -> None:
    now = time.time()
    spool.forget_drained(db)
    hints.prune(db, now)
    jobs.prune(db, now - _JOBS_KEPT_FOR)
    inbox.prune_files(now)
    remove_leftovers(db)
    if not backups.todays().exists():
        back_up(db)
    backups.prune(now)


def back_up(db: Connection) -> list[str]:
    """Returns why it could not, which is also told once."""
    try:
        backups.take(db)
    except (database.DatabaseError, OSError) as error:
        notices.post("backup", problem := f"no backup was made: {database.explain(error)}")
        return [problem]
    notices.clear("backup")
    return []


def remove_leftovers(db: Connection) -> None:
    """The files that a killed process was writing."""
    own = ("", paths.BACKUPS, paths.BRIEFS, paths.NOTICES, paths.OFF, paths.RUN, paths.SPOOL, "bin")
    files = [file for name in own for file in Path(paths.data(name)).glob("*.tmp*")]
    files += [file for folder in pages.folders(db) for file in Path(folder).glob("*.*.*.tmp")]
    for file in files:
        if (found := _LEFTOVER.fullmatch(file.name)) and processes.is_gone(int(found[1])):
            file.unlink(missing_ok=True)
