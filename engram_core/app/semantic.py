"""Sets semantic search up, and gives new documents their vectors."""

from engram_core.app.core import Core
from engram_core.app.progress import Progress, no_progress
from engram_core.app.search import lexical_because
from engram_core.errors import EngramError, Unavailable
from engram_core.search import semantic
from engram_core.setup import environment
from engram_core.store import indexing

_NOTICE = "semantic"
_RETRY_SECONDS = 3600  # after an install or a download has failed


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
        core.notices.post(_NOTICE, lexical_because(error.message(core.command)))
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
