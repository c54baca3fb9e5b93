"""Brings one wiki folder up to date: the user's edits in, then Engram's changes out.

`edits` and `publish` load YAML and Jinja, which are slow to import. Most refreshes find nothing to do, so
each is imported only when it has work.
"""

import os
from collections.abc import Callable

from engram_core.store import pages, projects
from engram_core.store.connection import Connection
from engram_core.system import locks
from engram_core.wiki.site import Site

_MOST_PASSES = 3  # a page that is edited while it is being written takes another


def refresh(
    db: Connection, root: str, reword: Callable[[str, str], bool], everything: bool = False
) -> list[str]:
    """Applies the user's edits, writes the pages that are due, and returns a description of each edit.

    The wiki writes no memory itself: it calls `reword(memory_id, text)`, as `edits.Reword` describes.
    With `everything`, all pages are due, and generated text that the user has changed is restored.
    """
    lock = locks.acquire(db.folder.lock_path("wiki"))
    try:
        site = Site(db, root, with_sessions=everything)
        if everything or not pages.is_current_root(db, root):
            _mark_all_due(site)
            pages.set_current_root(db, root)

        applied = []
        for _ in range(_MOST_PASSES):
            applied += _pick_up_edits(site, reword)
            due_projects = pages.take_due(db)
            if not due_projects:
                break
            _publish(site, due_projects, mend=everything)
            pages.finish_due(db)
        return applied
    finally:
        os.close(lock)


def _mark_all_due(site: Site) -> None:
    projects_with_pages = {record.project for record in site.records.values()}
    active_projects = set(projects.last_active(site.db))
    pages.mark_due(site.db, projects_with_pages | active_projects)


def _pick_up_edits(site: Site, reword: Callable[[str, str], bool]) -> list[str]:
    if not site.changed_records():
        return []
    from engram_core.wiki.edits import pick_up

    site.load_every_record()  # an editor that moves a session's page changes the pages that link to it
    return pick_up(site, site.changed_records(), reword)


def _publish(site: Site, due_projects: set[str], mend: bool) -> None:
    from engram_core.wiki.publish import publish

    publish(site, due_projects, mend)
