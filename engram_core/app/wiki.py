"""Patterns and the wiki, and the briefs that follow from them."""

import os

from engram_core import paths, settings
from engram_core.brief.publish import publish, publish_everywhere
from engram_core.errors import EngramError
from engram_core.patterns.update import Progress, update
from engram_core.redaction.redactor import Redactor
from engram_core.store import pages
from engram_core.store.database import Connection, DatabaseError
from engram_core.system import notices
from engram_core.system.logs import log
from engram_core.text.strings import counted
from engram_core.wiki.refresh import refresh


def wiki_root() -> str:
    return paths.wiki_dir(settings.load().wiki_dir)


def update_patterns(db: Connection, also_open: bool = False, advance: Progress = lambda *_: None) -> None:
    if changed := update(db, also_open, advance):
        publish(db, changed)  # for the friction line


def refresh_wiki(db: Connection, everything: bool = False, root: str = "") -> list[str]:
    """Returns the user's edits that were applied, in words."""
    root = root or wiki_root()
    try:
        applied = refresh(db, root, Redactor(settings.load().redact_patterns), everything)
    except OSError as error:
        remedy = f"make it a writable folder, or run `{paths.command()} config set wiki_dir PATH`"
        raise EngramError(f"the wiki in {root} cannot be written ({error}); {remedy}") from error
    for edit in applied:
        log.info("wiki: %s", edit)
    if applied:
        publish_everywhere(db)
    notices.clear("wiki")
    _report_pages(pages.problems(db, root))
    return applied


def withdraw_from_wikis(db: Connection) -> None:
    """After forgetting or excluding, which must also reach a folder that `wiki_dir` named before."""
    update_patterns(db)
    for root in filter(os.path.isdir, pages.roots(db)):
        refresh_wiki(db, everything=True, root=root)


def learn_quietly(db: Connection, also_open: bool = False) -> None:
    """For the worker: a failure here must not cost a digest."""
    try:
        update_patterns(db, also_open)
        refresh_wiki(db)
    except DatabaseError:
        raise
    except Exception as error:
        log.exception("could not update the patterns and the wiki")
        unexpected = f"the wiki could not be updated ({type(error).__name__}); see `{paths.command()} log`"
        notices.post("wiki", str(error) if isinstance(error, EngramError) else unexpected)


def _report_pages(problems: list[str]) -> None:
    others = f" ({counted(len(problems) - 1, 'other page')} too)" if problems[1:] else ""
    text = problems[0] + others if problems else ""
    if text != notices.standing().get("pages", ""):
        notices.clear("pages")
        if text:
            notices.post("pages", text)
