"""Brings one wiki folder up to date: the user's edits in, then Engram's changes out."""

import os
from collections.abc import Iterable

from engram_core.redaction.redactor import Redactor
from engram_core.store import pages, projects
from engram_core.store.connection import Connection
from engram_core.system import locks
from engram_core.wiki.site import Site

_PASSES = 3  # a page that is edited while it is being written takes another


def refresh(db: Connection, root: str, redact: Redactor, everything: bool = False) -> list[str]:
    """Returns the user's edits that were applied, in words. Without `everything`, only what is due."""
    lock = locks.acquire(db.folder.lock_path("wiki"))
    try:
        site, applied = Site(db, root), []
        if everything or not pages.is_current_root(db, root):
            written = {record.project for record in site.records.values()}
            pages.mark_due(db, {*written, *projects.last_active(db)})
            pages.set_current_root(db, root)
        for _ in range(_PASSES):
            if changed := site.changed():
                from engram_core.wiki.edits import pick_up  # YAML and Jinja are slow to import

                applied += pick_up(site, changed, redact)
            if not (due := pages.take_due(db)):
                break
            _publish(site, due, mend=everything)
            pages.finish_due(db)
        return applied
    finally:
        os.close(lock)


def _publish(site: Site, due: set[str], mend: bool) -> None:
    from engram_core.wiki import compose, writer

    def replace(project: str, current: Iterable[writer.Page]) -> None:
        wanted = set()
        for page in current:
            writer.write(site, page, mend)
            wanted.add(page.record.id)
        for record in list(site.records.values()):
            if record.project == project and record.id not in wanted:
                writer.retire(site, record)

    db = site.db
    names, active = projects.names(db), projects.last_active(db)
    if not active and not site.records:
        return
    compose.place_shared(site)
    gone = {record.project for record in site.records.values()} - active.keys()
    for project in sorted((due | gone) - {pages.SHARED}):
        replace(project, compose.ProjectPages(site, project, names[project]) if project in active else ())
    replace(pages.SHARED, compose.shared_pages(site, names, active))
