"""Sets semantic search up, and gives new documents their vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from engram_core import paths
from engram_core.app.core import Core
from engram_core.errors import EngramError
from engram_core.search import semantic
from engram_core.setup import environment
from engram_core.store import indexing

if TYPE_CHECKING:
    from engram_core.search.find import Nearest

_NOTICE = "semantic"
_RETRY_AFTER = 3600


class ByMeaning(NamedTuple):
    nearest: Nearest | None  # None when search is only lexical
    warning: str


def set_up(core: Core, model: str) -> None:
    """Installs the extra and downloads the model, where they are missing."""
    if not semantic.has_extra():
        environment.add_semantic_extra()
    semantic.download(core.folder, model)
    if problem := semantic.missing(core.folder, model):
        raise EngramError(problem)


def embed_quietly(core: Core, at_once: bool) -> int:
    """One slice, so that other work need not wait. Returns its size. A failure is told once."""
    chosen = core.settings
    if not chosen.semantic:
        core.notices.clear(_NOTICE)
        return 0
    if (
        semantic.missing(core.folder, chosen.semantic_model)
        and not at_once
        and core.notices.age(_NOTICE) < _RETRY_AFTER
    ):
        return 0
    try:
        set_up(core, chosen.semantic_model)
        indexing.catch_up(core.db)
        done = semantic.embed_some(core.db, chosen.semantic_model)
    except EngramError as error:
        core.notices.post(_NOTICE, _lexical_because(error))
        return 0
    core.notices.clear(_NOTICE)
    return done


def by_meaning(core: Core) -> ByMeaning:
    """What a search needs to find by meaning, if that is on; and, the first time only, why it cannot."""
    chosen, said = core.settings, core.folder.file(paths.SAID_LEXICAL)
    try:
        nearest = semantic.nearest_in(core.db, chosen.semantic_model) if chosen.semantic else None
    except EngramError as error:
        is_news = paths.read_text(said) != str(error)
        paths.write_whole(said, str(error))
        return ByMeaning(None, _lexical_because(error) if is_news else "")
    paths.remove(said)
    return ByMeaning(nearest, "")


def _lexical_because(error: EngramError) -> str:
    return f"search stays lexical, as {error}"
