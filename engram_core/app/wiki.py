"""Updates the patterns and the wiki, and the briefs that follow from them."""

import os
from functools import partial

from engram_core import settings
from engram_core.brief.publish import publish, publish_everywhere
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError, Unavailable
from engram_core.memories import gate
from engram_core.memories.wording import Wording, clean
from engram_core.model import policy
from engram_core.patterns.update import Progress, update
from engram_core.redaction.redactor import Redactor
from engram_core.store import memories, pages
from engram_core.store.connection import Connection, DatabaseError
from engram_core.system.logs import logger_for
from engram_core.system.notices import Notices
from engram_core.text.strings import counted, one_line
from engram_core.wiki.refresh import refresh

_WIKI_NOTICE = "wiki"  # the wiki as a whole cannot be updated
_PAGES_NOTICE = "pages"  # some of its pages have a problem


def wiki_root() -> str:
    """Returns the user's own wiki folder."""
    return users_folder().wiki_root(settings.load().wiki_dir)


def update_patterns(db: Connection, also_open: bool = False, advance: Progress = lambda *_: None) -> None:
    changed_projects = update(db, also_open, advance)
    if changed_projects:
        publish(db, changed_projects)  # a brief has a line on friction


def refresh_wiki(db: Connection, everything: bool = False, root: str = "") -> list[str]:
    """Applies the user's edits, writes the pages that are due, and returns a description of each edit."""
    current_settings = settings.load()
    root = root or db.folder.wiki_root(current_settings.wiki_dir)
    reword = partial(_reword, db, Redactor(current_settings.redact_patterns))
    try:
        applied = refresh(db, root, reword, everything)
    except OSError as error:
        remedy = f"make it a writable folder, or run `{db.folder.command()} config set wiki_dir PATH`"
        raise Unavailable(f"the wiki in {root} cannot be written ({error})", remedy) from error

    for edit in applied:
        logger_for(db.folder).info("wiki: %s", edit)
    if applied:
        publish_everywhere(db)
    notices = Notices(db.folder)
    notices.clear(_WIKI_NOTICE)
    _report_page_problems(notices, pages.problems(db, root))
    return applied


def _reword(db: Connection, redact: Redactor, memory_id: str, text: str) -> bool:
    """Gives a memory the text that the user typed on its line. Raises Invalid if that is refused."""
    if not one_line(redact(text)):
        return False  # a line that is emptied, or made wholly private, is no edit and is written again
    wording = clean(Wording(text=text), redact)
    if wording.text and wording.text != one_line(wording.text):  # a private part has left a double space
        wording = clean(Wording(text=one_line(wording.text)), redact)
    return gate.edit(db, policy.THE_USER, memories.require(db, memory_id), wording)


def withdraw_from_wikis(db: Connection) -> None:
    """Takes what was forgotten or excluded out of the wiki, and of any that `wiki_dir` named before."""
    update_patterns(db)
    for root in pages.roots(db):
        if os.path.isdir(root):
            refresh_wiki(db, everything=True, root=root)


def learn_quietly(db: Connection, also_open: bool = False) -> None:
    """Updates the patterns and the wiki. A failure becomes a notice, as it must not cost a digest."""
    logger = logger_for(db.folder)
    try:
        update_patterns(db, also_open)
        refresh_wiki(db)
    except DatabaseError:
        raise
    except Exception as error:
        logger.exception("could not update the patterns and the wiki")
        if isinstance(error, EngramError):
            text = str(error)
        else:
            text = f"the wiki could not be updated ({type(error).__name__}); see `{db.folder.command()} log`"
        Notices(db.folder).post(_WIKI_NOTICE, text)


def _report_page_problems(notices: Notices, problems: list[str]) -> None:
    if not problems:
        notices.clear(_PAGES_NOTICE)
        return
    text = problems[0]
    if len(problems) > 1:
        text += f" ({counted(len(problems) - 1, 'other page')} too)"
    if text != notices.standing().get(_PAGES_NOTICE):
        notices.clear(_PAGES_NOTICE)  # so that the new text is told, even if the old one was
        notices.post(_PAGES_NOTICE, text)
