"""Writes what hooks read: the brief caches and the search index."""

import time
from collections.abc import Iterable

from engram_core import paths
from engram_core.brief import cache
from engram_core.store import indexing, projects, resume
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text import jsontext


def publish(db: Connection, project_ids: Iterable[str]) -> None:
    with transaction(db):
        indexing.catch_up(db)
        publish_briefs(db, project_ids)


def publish_briefs(db: Connection, project_ids: Iterable[str]) -> None:
    # Under the write lock, so that a slower publisher cannot put back what was just forgotten.
    with transaction(db):
        shown = projects.names(db).keys() - projects.hidden(db)
        for project in project_ids:
            path = cache.path_of(db.folder, project)
            if project not in shown:
                paths.remove(path)
                continue
            text = jsontext.dumps({"format": cache.FORMAT, **resume.brief_source(db, project, time.time())})
            if text != paths.read_text(path):
                paths.write_whole(path, text)


def publish_everywhere(db: Connection, *also: str) -> None:
    """After a change that every project sees, such as a global preference."""
    publish(db, cache.cached_projects(db.folder).union(also))
