"""Turns a failure of the store into an error that a front end can word."""

from collections.abc import Iterator
from contextlib import contextmanager

from engram_core.app.core import Core
from engram_core.store import opening
from engram_core.store.connection import DatabaseError


@contextmanager
def store_failures_explained(core: Core) -> Iterator[None]:
    """Raises Unavailable, with the cause and the remedy, in place of SQLite's error."""
    try:
        yield
    except DatabaseError as error:
        raise opening.explain(core.folder, error) from error


@contextmanager
def failures_explained(core: Core) -> Iterator[None]:
    """Also explains an OSError, for a front end that touches no file outside the data folder."""
    try:
        yield
    except (DatabaseError, OSError) as error:
        raise opening.explain(core.folder, error) from error
