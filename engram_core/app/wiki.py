"""Patterns and the wiki, and the briefs that follow from them."""

import os

from engram_core import settings
from engram_core.brief.publish import publish, publish_everywhere
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.patterns.update import Progress, update
from engram_core.redaction.redactor import Redactor
from engram_core.store import pages
from engram_core.store.connection import Connection, DatabaseError
from engram_core.system.logs import logger_for
from engram_core.system.notices import Notices
from engram_core.text.strings import counted
from engram_core.wiki.refresh import refresh


def wiki_root() -> str:
    return users_folder().wiki_root(settings.load().wiki_dir)


def update_patterns(db: Connection, also_open: bool = False, advance: Progress = lambda *_: None) -> None:
    if changed := update(db, also_open, advance):
        publish(db, changed)  # for the friction line


def refresh_wiki(db: Connection, everything: bool = False, root: str = "") -> list[str]:
    """Returns the user's edits that were applied, in words."""
    root = root or wiki_root()
    try:
        applied = refresh(db, root, Redactor(settings.load().redact_patterns), everything)
    except OSError as error:
        remedy = f"make it a writable folder, or run `{users_folder().command()} config set wiki_dir PATH`"
        raise EngramError(f"the wiki in {root} cannot be written ({error}); {remedy}") from error
    for edit in applied:
        logger_for(users_folder()).info("wiki: %s", edit)
    if applied:
        publish_everywhere(db)
    Notices(users_folder()).clear("wiki")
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
        logger_for(users_folder()).exception("could not update the patterns and the wiki")
        unexpected = (
            f"the wiki could not be updated ({type(error).__name__}); see `{users_folder().command()} log`"
        )
        Notices(users_folder()).post("wiki", str(error) if isinstance(error, EngramError) else unexpected)


def _report_pages(problems: list[str]) -> None:
    others = f" ({counted(len(problems) - 1, 'other page')} too)" if problems[1:] else ""
    text = problems[0] + others if problems else ""
    if text != Notices(users_folder()).standing().get("pages", ""):
        Notices(users_folder()).clear("pages")
        if text:
            Notices(users_folder()).post("pages", text)
