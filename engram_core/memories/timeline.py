"""What came just before and after a memory or a time."""

import time

from engram_core.errors import EngramError
from engram_core.memories import lookup
from engram_core.model.plain import Document, Filters
from engram_core.store import index, indexing
from engram_core.store.connection import Connection
from engram_core.text import moments


def around(db: Connection, anchor: str, project: str | None, reach: int) -> tuple[list[Document], str]:
    """Oldest first, with the anchor's id where it is one. Without an anchor, the latest."""
    indexing.catch_up(db)
    filters: Filters = {"project": project, "sources": "memory handoff session", "history": True}
    found = _named_by(db, anchor)
    if isinstance(found, float):
        before = index.beside(db, filters, found, 0, reach if anchor else 2 * reach, later=False)
        return [*reversed(before), *index.beside(db, filters, found, 0, reach, later=True)], ""
    if project is not None:
        filters["project"] = found["project"] or project
    if found["source"] == "conversation":
        filters["sources"] = "memory conversation"
    before, after = (
        index.beside(db, filters, found["time"], found["n"], reach, later) for later in (False, True)
    )
    return [*reversed(before), found, *after], found["id"]


def _named_by(db: Connection, anchor: str) -> Document | float:
    """An id first: 20260301 could be either."""
    if not anchor:
        return time.time()
    try:
        return lookup.document(db, anchor)
    except EngramError as no_such_id:
        try:
            return moments.span_of(anchor)[0]
        except EngramError as no_time:
            raise (no_time if anchor.lower().strip("0123456789abcdef") else no_such_id) from None
