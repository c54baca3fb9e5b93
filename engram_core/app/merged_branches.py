"""Closes the threads whose branch has been merged."""

import os
import time
from functools import cache

from engram_core.app.core import Core
from engram_core.brief.publish import publish
from engram_core.memories import gate
from engram_core.model.policy import ENGRAM
from engram_core.model.thread import Thread
from engram_core.store import changelog, projects, threads
from engram_core.store.connection import Connection
from engram_core.store.threads import BranchSighting
from engram_core.system.branches import Branches


def close_merged(core: Core, project: str | None) -> None:
    """Looks at one project's open threads, or with None at every project's."""
    db = core.db
    if db.is_read_only:
        return
    hidden = projects.hidden(db)
    branches_in = cache(Branches)
    for thread in threads.open_at(db, project, time.time()):
        root = projects.root_of(db, thread.project)
        if not thread.branch or thread.project in hidden or not os.path.isdir(root):
            continue
        if _is_newly_merged(db, thread, branches_in(root)):
            with changelog.action(db, "merged", ENGRAM.name):
                gate.close_thread(db, thread, time.time())
                publish(db, [thread.project])


def _is_newly_merged(db: Connection, thread: Thread, branches: Branches) -> bool:
    """A new branch without commits is part of the main line too, so there must have been work to merge."""
    if branches.is_main_line(thread.branch):
        return False
    last = threads.last_sighting(db, thread.id)
    tip = branches.tip_of(thread.branch) or (last.tip if last else "")  # a merged branch is often deleted
    main_tips = " ".join(branches.main_tips())
    if not tip or (last and (last.tip, last.main_tips) == (tip, main_tips)):
        return False

    unseen_tip = branches.last_work_on_deleted(thread.branch, since=last.tip) if last else ""
    if unseen_tip and branches.has_landed(unseen_tip):
        return True

    has_landed = branches.has_landed(tip)
    threads.save_sighting(db, BranchSighting(thread.id, tip, main_tips, was_apart=not has_landed))
    if last is None or not has_landed:
        return False
    if tip == last.tip:
        return last.was_apart
    if branches.was_last_moved_by_a_commit(thread.branch):
        return True
    return last.was_apart and branches.has_landed(last.tip)
