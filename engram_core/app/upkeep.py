"""Keeps the data folder safe and small: the daily backup, and pruning what is old or left over."""

import re
import time
from pathlib import Path

from engram_core import paths
from engram_core.data_folder import users_folder
from engram_core.store import backups, hints, inbox, jobs, opening, pages, spool
from engram_core.store.connection import Connection, DatabaseError
from engram_core.system import processes
from engram_core.system.notices import Notices

_LEFTOVER = re.compile(r".+\.(\d{1,9})\.tmp(?:-journal|-wal|-shm)?")
_JOBS_KEPT_FOR = 90 * 86400  # `digest --backfill` can still take the session up


def keep_up(db: Connection) -> None:
    now = time.time()
    spool.forget_drained(db)
    hints.prune(db, now)
    jobs.prune(db, now - _JOBS_KEPT_FOR)
    inbox.prune_files(users_folder(), now)
    remove_leftovers(db)
    if not backups.todays(users_folder()).exists():
        back_up(db)
    backups.prune(users_folder(), now)


def back_up(db: Connection) -> list[str]:
    """Returns why it could not, which is also told once."""
    try:
        backups.take(db)
    except (DatabaseError, OSError) as error:
        Notices(users_folder()).post(
            "backup",
            problem
            := f"no backup was made: {opening.explain(users_folder(), error).message(users_folder().command())}",
        )
        return [problem]
    Notices(users_folder()).clear("backup")
    return []


def remove_leftovers(db: Connection) -> None:
    """The files that a killed process was writing."""
    own = ("", paths.BACKUPS, paths.BRIEFS, paths.NOTICES, paths.OFF, paths.RUN, paths.SPOOL, "bin")
    files = [file for name in own for file in Path(users_folder().file(name)).glob("*.tmp*")]
    files += [file for folder in pages.folders(db) for file in Path(folder).glob("*.*.*.tmp")]
    for file in files:
        if (found := _LEFTOVER.fullmatch(file.name)) and processes.is_gone(int(found[1])):
            file.unlink(missing_ok=True)
