"""Sets semantic search up, gives new documents their vectors, and offers it to a search."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from engram_core import paths
from engram_core.app.core import Core
from engram_core.app.progress import Progress, no_progress
from engram_core.errors import EngramError, Unavailable
from engram_core.search import semantic
from engram_core.setup import environment
from engram_core.store import indexing

if TYPE_CHECKING:
    from engram_core.search.find import Nearest

_NOTICE = "semantic"
_RETRY_SECONDS = 3600  # after an install or a download has failed


class ByMeaning(NamedTuple):
    nearest: Nearest | None  # None when search is only lexical
    warning: str


def set_up(core: Core, model: str) -> None:
    """Installs the extra and downloads the model, where they are missing."""
    if not semantic.has_extra():
        environment.add_semantic_extra()
    semantic.download(core.folder, model)
    problem = semantic.missing(core.folder, model)
    if problem:
        raise Unavailable(problem)


def embed_quietly(core: Core, at_once: bool) -> int:
    """Embeds a few documents, so that other work need not wait, and returns how many.

    A failure becomes a notice. `at_once` tries the set-up again even if it has failed lately.
    """
    if not core.settings.semantic:
        core.notices.clear(_NOTICE)
        return 0
    model = core.settings.semantic_model
    has_failed_lately = core.notices.age(_NOTICE) < _RETRY_SECONDS
    if has_failed_lately and not at_once and semantic.missing(core.folder, model):
        return 0
    try:
        set_up(core, model)
        indexing.catch_up(core.db)
        embedded = semantic.embed_some(core.db, model)
    except EngramError as error:
        core.notices.post(_NOTICE, _lexical_because(core, error))
        return 0
    core.notices.clear(_NOTICE)
    return embedded


def embed_all(core: Core, progress: Progress = no_progress) -> str:
    """Embeds every new document, if semantic search is on.

    Returns why it could not, if so. That is no error, as search works without it.
    """
    total = 0
    while embedded := embed_quietly(core, at_once=True):
        total += embedded
        progress(total, None)
    return core.notices.standing().get(_NOTICE, "")


def by_meaning(core: Core) -> ByMeaning:
    """Returns what a search needs to find by meaning, if that is on. Each problem is warned of only once."""
    settings = core.settings
    last_problem_file = core.folder.file(paths.SAID_LEXICAL)
    nearest = None
    try:
        if settings.semantic:
            nearest = semantic.nearest_in(core.db, settings.semantic_model)
    except EngramError as error:
        if paths.read_text(last_problem_file) == str(error):
            return ByMeaning(None, warning="")
        paths.write_whole(last_problem_file, str(error))
        return ByMeaning(None, warning=_lexical_because(core, error))
    paths.remove(last_problem_file)
    return ByMeaning(nearest, warning="")


def _lexical_because(core: Core, error: EngramError) -> str:
    return f"search stays lexical, as {error.message(core.command)}"
