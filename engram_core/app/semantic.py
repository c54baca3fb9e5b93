"""Sets semantic search up, and gives new documents their vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engram_core import paths, settings
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.search import semantic
from engram_core.setup import environment
from engram_core.store import indexing
from engram_core.store.connection import Connection
from engram_core.system.notices import Notices

if TYPE_CHECKING:
    from engram_core.search.find import Nearest

_NOTICE = "semantic"
_RETRY_AFTER = 3600


def set_up(model: str) -> None:
    """Installs the extra and downloads the model, where they are missing."""
    if not semantic.has_extra():
        environment.add_semantic_extra()
    semantic.download(users_folder(), model)
    if problem := semantic.missing(users_folder(), model):
        raise EngramError(problem)


def embed_quietly(db: Connection, at_once: bool) -> int:
    """One slice, so that other work need not wait. Returns its size. A failure is told once."""
    chosen = settings.load()
    if not chosen.semantic:
        Notices(users_folder()).clear(_NOTICE)
        return 0
    if (
        semantic.missing(users_folder(), chosen.semantic_model)
        and not at_once
        and Notices(users_folder()).age(_NOTICE) < _RETRY_AFTER
    ):
        return 0
    try:
        set_up(chosen.semantic_model)
        indexing.catch_up(db)
        done = semantic.embed_some(db, chosen.semantic_model)
    except EngramError as error:
        Notices(users_folder()).post(_NOTICE, _lexical_because(error))
        return 0
    Notices(users_folder()).clear(_NOTICE)
    return done


def by_meaning(db: Connection) -> tuple[Nearest | None, str]:
    """What a search needs to find by meaning, if that is on; and, the first time only, why it cannot."""
    chosen, said = settings.load(), users_folder().file(paths.SAID_LEXICAL)
    try:
        nearest = semantic.nearest_in(db, chosen.semantic_model) if chosen.semantic else None
    except EngramError as error:
        is_news = paths.read_text(said) != str(error)
        paths.write_whole(said, str(error))
        return None, _lexical_because(error) if is_news else ""
    paths.remove(said)
    return nearest, ""


def _lexical_because(error: EngramError) -> str:
    return f"search stays lexical, as {error}"
