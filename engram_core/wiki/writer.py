"""Writes generated text into a page without losing what is the user's, and removes pages again."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from engram_core import paths
from engram_core.store import memories, pages
from engram_core.store.database import transaction
from engram_core.store.pages import Baseline, PageRecord, Version
from engram_core.text.strings import fingerprint
from engram_core.wiki import document, region
from engram_core.wiki.document import Document
from engram_core.wiki.region import Item, Region
from engram_core.wiki.site import Site

# How many earlier lines a baseline keeps, because an old version of the page may come back.
_REMEMBERED_LINES = 20_000
_REMEMBERED_WITHOUT_VERSIONS = 600  # by the releases that wrote no version


@dataclass(frozen=True)
class Page:
    """What Engram wants a page to hold."""

    record: PageRecord
    text: str  # of the region
    tag: str = ""
    properties: dict[str, object] = field(default_factory=dict)
    status: str = ""  # only for a page that has none, or is old: otherwise it is the user's

    @property
    def generated_hash(self) -> str:
        return fingerprint(self.text + repr(self.properties))


def write(site: Site, page: Page, mend: bool = False) -> None:
    """Writes the page if Engram has something new for it.

    With `mend`, it also restores generated text that the user has changed.
    """
    record = page.record
    if record.is_unreadable:
        return
    if record.generated == page.generated_hash and not (mend and may_hold_users_text(site, record)):
        return
    if _postpone_if_edited(site, record):
        return
    if record.path.endswith(".md"):
        _write_markdown(site, page)
    elif not record.stamp or not may_hold_users_text(site, record):
        # The table's file has no region, so it is Engram's only until the user changes it.
        _save(site, page, (page.text + "\n").encode(), is_personal=False)


def write_many(site: Site, new_pages: list[Page], mend: bool) -> None:
    """Those without a file share a transaction. If it is lost, they are found again by their ids."""
    without_file = [page for page in new_pages if not page.record.stamp]
    with_file = [page for page in new_pages if page.record.stamp]
    with transaction(site.db):
        for page in without_file:
            write(site, page, mend)
    for page in with_file:
        write(site, page, mend)


def may_hold_users_text(site: Site, record: PageRecord) -> bool:
    text = paths.read_text(str(site.file_of(record)))
    return fingerprint(text) != record.content


def _postpone_if_edited(site: Site, record: PageRecord) -> bool:
    """Returns True if the page was edited this very moment, and leaves it to the next pass to read first."""
    if not site.has_changed(record):
        return False
    site.mark_due(record)
    return True


def _write_markdown(site: Site, page: Page) -> None:
    record = page.record
    latest = pages.version(site.db, record)
    try:
        page_document = document.read(site.file_of(record)) if record.stamp else Document()
        page_document.update(_properties_to_set(page, page_document, latest))
    except document.UnreadablePage as error:
        record.problem = str(error)
        pages.save(site.db, record)
        return

    baseline = pages.baseline(site.db, record)
    old_region = region.parse(page_document.region, baseline.memory_hashes)
    new_region = region.parse(page.text)
    new_line_hashes = region.line_hashes(new_region)

    page_document.region = page.text
    if _knows_its_lines(baseline, page_document, latest):
        typed = region.typed_by_the_user(old_region, {*baseline.line_hashes, *new_line_hashes})
        if typed:
            page_document.add_below_region(typed)
    still_refused = _keep_refused_edits(site, record, page_document, old_region, new_region)

    # The new lines are recorded before they are on disk, so that a crash cannot make them the user's.
    newest_first = list(dict.fromkeys(new_line_hashes + baseline.line_hashes))
    baseline.line_hashes = newest_first[: len(new_line_hashes) + _REMEMBERED_LINES]
    pages.save(site.db, record)
    pages.set_baseline(site.db, record, baseline)

    version = _version_to_write(page, page_document, latest)
    page_document.version = version.number
    page_document.was_dismissed = bool(page_document.is_dismissed)

    is_personal = page_document.is_personal or bool(still_refused)
    with transaction(site.db):
        if _save(site, page, page_document.to_bytes(), is_personal):
            _record_memories(site, record, baseline, new_region, still_refused)
            version.inode = site.inode_of(record)
            pages.set_version(site.db, record, version)


def _knows_its_lines(baseline: Baseline, on_disk: Document, latest: Version) -> bool:
    """Returns whether the baseline has all that Engram wrote in that version, to tell the user's lines by."""
    if not baseline.line_hashes:
        return False
    if on_disk.version >= latest.number:
        return True
    remembered = _REMEMBERED_LINES if on_disk.version else _REMEMBERED_WITHOUT_VERSIONS
    return len(baseline.line_hashes) < remembered


def _version_to_write(page: Page, on_disk: Document, latest: Version) -> Version:
    """A new version is the time in milliseconds, so that it also rises across devices and restored stores."""
    written = fingerprint(page.generated_hash + page.status)
    highest = max(latest.number, on_disk.version)
    if written == latest.written:
        return Version(highest, written)
    return Version(max(highest + 1, int(time.time() * 1000)), written)


def _properties_to_set(page: Page, page_document: Document, latest: Version) -> dict[str, object]:
    properties = {"engram": page.record.id, **page.properties}
    has_old_status = page_document.version < latest.number
    if page.status and (page_document.is_dismissed is None or has_old_status):
        properties["status"] = page.status
    tags = page_document.tags
    if page.tag and page.tag not in tags:
        tags.append(page.tag)
    properties["tags"] = tags
    return properties


def _keep_refused_edits(
    site: Site, record: PageRecord, page_document: Document, old_region: Region, new_region: Region
) -> dict[str, str]:
    """Carries the text of each refused edit over to the new page. Returns the refusals that still stand.

    It stays on its memory's line, where the user can correct it. If the page no longer has that line, it
    moves below the region as the user's own text. Only forgetting the memory removes it.
    """
    in_place: dict[str, Item] = {}
    for memory_id, item in old_region.memory_items.items():
        if memory_id not in record.refusals:
            continue
        if memory_id in new_region.memory_items:
            in_place[memory_id] = item
        elif not _is_forgotten(site, memory_id):
            page_document.add_below_region(item.as_written())
    if in_place:
        page_document.region = region.with_items(page_document.region, in_place)
    return {memory_id: record.refusals[memory_id] for memory_id in in_place}


def _is_forgotten(site: Site, memory_id: str) -> bool:
    memory = memories.get(site.db, memory_id)
    return memory is not None and memory.state == "forgotten"


def _record_memories(
    site: Site, record: PageRecord, baseline: Baseline, new_region: Region, refusals: dict[str, str]
) -> None:
    """Records which wording of each memory the page has been given, and which edits are still refused."""
    hashes = {}
    for memory_id, text in new_region.memories.items():
        if memory_id not in refusals:
            hashes[memory_id] = region.text_hash(text)
        elif memory_id in baseline.memory_hashes:  # its line was not written, so the older wording counts
            hashes[memory_id] = baseline.memory_hashes[memory_id]
    pages.set_baseline(site.db, record, Baseline(baseline.line_hashes, hashes))

    if record.refusals:
        record.set_refusals(refusals)
        record.generated = ""  # so that the page is written again once the user has dealt with the edit
        pages.save(site.db, record)


def _save(site: Site, page: Page, content: bytes, is_personal: bool) -> bool:
    """Saves the file and its record. Returns False, with nothing saved, if the user has just edited it."""
    record = page.record
    if _postpone_if_edited(site, record):
        return False
    file = site.file_of(record)
    if not record.stamp or file.read_bytes() != content:
        os.makedirs(site.root, 0o700, exist_ok=True)
        mode = file.stat().st_mode & 0o777 if record.stamp else 0o600
        target = os.path.realpath(file) if file.is_symlink() else str(file)
        paths.write_whole(target, content.decode(), mode)
    record.stamp = site.stamp_of(record)
    record.generated = page.generated_hash
    record.content = "" if is_personal else fingerprint(content.decode().strip())
    pages.save(site.db, record)
    return True


def retire(site: Site, record: PageRecord) -> None:
    """Deletes a page that Engram no longer needs. A personal page stays, with its region emptied."""
    if record.stamp:
        write(site, Page(record, document.RETIRED_TEXT), mend=True)
    is_personal = bool(record.stamp) and not record.content
    if is_personal or record.problem or site.has_changed(record):
        return
    site.file_of(record).unlink(missing_ok=True)
    with suppress(OSError):  # at the first folder that is not empty
        for folder in Path(record.path).parents[:-1]:
            Path(site.root, folder).rmdir()
    pages.delete(site.db, record)
    del site.records[record.id]
