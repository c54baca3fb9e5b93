"""Puts generated text into a page, around what is the user's, and takes pages away again."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engram_core import paths
from engram_core.store import pages
from engram_core.store.database import transaction
from engram_core.store.pages import PageRecord
from engram_core.text.strings import fingerprint
from engram_core.wiki import document, region
from engram_core.wiki.site import Site

_REMEMBERED_LINES = 600  # beyond the current ones: an editor may save an older version of the page
_RETIRED = "Engram no longer has anything for this page. It stays for the sake of your own notes."


@dataclass(frozen=True)
class Page:
    record: PageRecord
    text: str
    tag: str = ""
    properties: dict[str, Any] = field(default_factory=dict)
    status: str = ""  # only for a new page: after that it is the user's


def write(site: Site, page: Page, mend: bool = False) -> None:
    """`mend` also restores generated text that the user has changed while Engram had nothing new."""
    record, generated = page.record, fingerprint(page.text + repr(page.properties))
    if record.problem or (record.generated == generated and not (mend and _differs(site, record))):
        return
    if site.stamp_of(record) != record.stamp:  # edited this very moment: the next pass reads that first
        pages.mark_due(site.db, [record.project])
        return
    if record.path.endswith(".md"):
        _write_markdown(site, page, generated)
    elif not record.stamp or not _differs(site, record):
        # It has no region, so it is Engram's only until the user changes it.
        _save(site, record, (page.text + "\n").encode(), generated, is_personal=False)


def _differs(site: Site, record: PageRecord) -> bool:
    """Whether the file may hold anything that Engram did not write."""
    return fingerprint(paths.read_text(str(site.file_of(record)))) != record.content


def _write_markdown(site: Site, page: Page, generated: str) -> None:
    record = page.record
    ours, shown = pages.baseline(site.db, record)
    try:
        current = document.read(site.file_of(record)) if record.stamp else document.Document()
        tags = current.tags + [page.tag] * (bool(page.tag) and page.tag not in current.tags)
        status = {"status": page.status} if page.status and current.is_dismissed is None else {}
        current.update({"engram": record.id, **page.properties, **status, "tags": tags})
    except document.UnreadablePage as error:
        record.problem = str(error)
        pages.save(site.db, record)
        return
    new = region.parse(page.text)
    lines = [hashed for hashed in map(region.line_hash, new.lines) if hashed]
    if ours and (typed := region.typed_by_the_user(region.parse(current.region, shown), {*ours, *lines})):
        current.after = f"\n\n{typed}\n" + (current.after if current.after.strip() else "")
    current.region = page.text
    # The new lines are known before they are on disk, so that a crash cannot make them the user's.
    pages.save(site.db, record)
    remembered = list(dict.fromkeys(lines + ours))[: len(lines) + _REMEMBERED_LINES]
    pages.set_baseline(site.db, record, remembered, shown)
    with transaction(site.db):
        if _save(site, record, current.to_bytes(), generated, current.is_personal):
            pages.set_baseline(
                site.db, record, remembered, map(region.text_hash, new.memories, new.memories.values())
            )


def _save(site: Site, record: PageRecord, content: bytes, generated: str, is_personal: bool) -> bool:
    file = site.file_of(record)
    if site.stamp_of(record) != record.stamp:
        pages.mark_due(site.db, [record.project])
        return False
    if not record.stamp or file.read_bytes() != content:
        os.makedirs(site.root, 0o700, exist_ok=True)
        mode = file.stat().st_mode & 0o777 if record.stamp else 0o600
        paths.write_whole(os.path.realpath(file), content.decode(), mode)
    record.stamp, record.generated = site.stamp_of(record), generated
    record.content = "" if is_personal else fingerprint(content.decode().strip())
    pages.save(site.db, record)
    return True


def retire(site: Site, record: PageRecord) -> None:
    """Deletes the page, unless the user has added to it."""
    if record.stamp:
        write(site, Page(record, _RETIRED), mend=True)
    if record.problem or site.stamp_of(record) != record.stamp or (record.stamp and not record.content):
        return
    site.file_of(record).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in Path(record.path).parents[:-1]:
            Path(site.root, folder).rmdir()
    pages.delete(site.db, record)
    del site.records[record.id]
