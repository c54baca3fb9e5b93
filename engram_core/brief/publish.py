"""Writes what hooks read: the brief caches and the search index."""

import time
from collections.abc import Iterable

from engram_core import paths
from engram_core.brief import cache
from engram_core.store import projects
from engram_core.store.brief_source import brief_source
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text import jsontext


def publish(db: Connection, project_ids: Iterable[str]) -> None:
    """Brings the search index and these projects' brief caches up to date."""
    from engram_core.store import indexing  # a turn's draft needs only `publish_briefs`

    with transaction(db):
        indexing.catch_up(db)
        publish_briefs(db, project_ids)


def publish_everywhere(db: Connection, *also: str) -> None:
    """Publishes every project that has a cache, and those in `also`, as after a new global preference."""
    publish(db, cache.cached_projects(db.folder).union(also))


def publish_briefs(db: Connection, project_ids: Iterable[str]) -> None:
    """Writes these projects' brief caches, and removes that of any which is hidden or gone."""
    # Under the write lock, so that a slower publisher cannot put back what was just forgotten.
    with transaction(db):
        visible = projects.names(db).keys() - projects.hidden(db)
        for project in project_ids:
            if project in visible:
                _write_cache(db, project)
            else:
                paths.remove(cache.path_of(db.folder, project))


def _write_cache(db: Connection, project: str) -> None:
    path = cache.path_of(db.folder, project)
    source = brief_source(db, project, time.time())
    text = jsontext.dumps({"format": cache.FORMAT, **source})
    if text != paths.read_text(path):
        paths.write_whole(path, text)
