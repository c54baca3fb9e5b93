"""Reads what the user changed in the wiki, and applies it: a pattern's status and a memory's text.

On an old version of a page, only what Engram has neither written nor applied before is an edit.
"""

from collections.abc import Callable, Mapping

from engram_core.errors import Invalid
from engram_core.model.memory import USER
from engram_core.store import changelog, memories, pages, patterns
from engram_core.store.connection import Connection
from engram_core.store.pages import PageRecord
from engram_core.text.strings import fingerprint, one_line
from engram_core.wiki import document, moves, region
from engram_core.wiki.document import Document
from engram_core.wiki.site import Site, pattern_of

# Takes a memory's id and its new text. Returns whether the memory changed, or raises `Invalid` to refuse.
Reword = Callable[[str, str], bool]


def pick_up(site: Site, changed: list[PageRecord], reword: Reword) -> list[str]:
    """Applies the edits on these pages, and returns a description of each.

    A missing page or line changes nothing, and is written again.
    """
    missing = [record for record in changed if not site.stamp_of(record)]
    if missing:
        moves.follow(site, missing)

    applied = []
    for record in changed:
        with changelog.action(site.db, "edit", USER):
            applied += _pick_up_page(site, record, reword)
            pages.save(site.db, record)
            site.mark_due(record)
    return applied


def _pick_up_page(site: Site, record: PageRecord, reword: Reword) -> list[str]:
    """Applies one page's edits, and updates its record, which the caller saves."""
    earlier_refusals = record.refusals
    record.stamp = site.stamp_of(record)
    record.problem = ""
    if not record.stamp:
        record.generated = ""  # so that the missing page is written again
        return []
    if not record.path.endswith(".md"):
        return []
    try:
        page = document.read(site.file_of(record))
    except document.UnreadablePage as error:
        record.problem = str(error)
        return []

    latest = pages.version(site.db, record)
    is_old = page.version < latest.number
    applied = _apply_status(site.db, record, page, is_old)
    may_be_old = is_old or not page.version
    applied += _apply_memory_texts(site.db, record, page, reword, earlier_refusals, may_be_old)

    if applied:
        latest.written = ""  # it gets a new version, so that the file as the user saved it becomes old
    if applied or may_be_old:
        record.generated = ""
    latest.inode = site.inode_of(record)
    pages.set_version(site.db, record, latest)
    return applied


def _apply_status(db: Connection, record: PageRecord, page: Document, is_old: bool) -> list[str]:
    pattern = pattern_of(record)
    is_dismissed = page.is_dismissed
    if pattern is None or is_dismissed is None:
        return []
    edit_hash = fingerprint(f"{record.id} {page.version} {is_dismissed}")
    if is_old:
        is_edited = bool(page.version) and is_dismissed != page.was_dismissed
        if not is_edited or pages.was_applied(db, edit_hash):
            return []
    has_changed = patterns.set_dismissed(db, record.project, pattern.kind, pattern.key, is_dismissed)
    if not has_changed:
        return []
    pages.mark_applied(db, edit_hash)
    verb = "dismissed" if is_dismissed else "restored"
    return [f"{verb} the pattern of {record.path}"]


def _apply_memory_texts(
    db: Connection,
    record: PageRecord,
    page: Document,
    reword: Reword,
    earlier_refusals: Mapping[str, str],
    may_be_old: bool,
) -> list[str]:
    """Rewords each memory whose line was edited. An edit that is refused becomes the page's problem."""
    baseline = pages.baseline(db, record)
    applied = []
    refusals = {}
    for memory_id, text in region.parse(page.region, baseline.memory_hashes).memories.items():
        if not _is_edited(db, memory_id, text, baseline.memory_hashes):
            continue
        if may_be_old and _was_its_wording(db, memory_id, text):
            continue
        if not _is_active(db, memory_id):
            if memory_id in earlier_refusals:  # the writer has yet to move its text to safety
                refusals[memory_id] = earlier_refusals[memory_id]
            continue
        try:
            has_changed = reword(memory_id, text)
        except Invalid as error:
            refusals[memory_id] = one_line(str(error))
            continue
        baseline.memory_hashes[memory_id] = region.text_hash(text)
        pages.mark_applied(db, _rewording_hash(memory_id, text))
        if has_changed:
            applied.append(f"changed memory {memory_id}")
    pages.set_baseline(db, record, baseline)
    record.set_refusals(refusals)
    return applied


def _is_edited(db: Connection, memory_id: str, text: str, shown_hashes: Mapping[str, str]) -> bool:
    """Compares the text with what the page showed, and not with the memory, which may have changed since."""
    if memory_id in shown_hashes:
        return region.text_hash(text) != shown_hashes[memory_id]
    # The store knows nothing of this page, as after an import. Any wording that the memory has had is old.
    return not _was_its_wording(db, memory_id, text)


def _was_its_wording(db: Connection, memory_id: str, text: str) -> bool:
    """Returns whether the memory has had this text, or the user has typed it before it was redacted."""
    wordings = [one_line(change.fields.get("text", "")) for change in changelog.history(db, memory_id)]
    return text in wordings or pages.was_applied(db, _rewording_hash(memory_id, text))


def _rewording_hash(memory_id: str, text: str) -> str:
    return fingerprint(f"{memory_id} {text}")


def _is_active(db: Connection, memory_id: str) -> bool:
    memory = memories.get(db, memory_id)
    return memory is not None and memory.state == "active"
