"""Applies what the user changed in the wiki: a pattern's status and a memory's text."""

import time
from pathlib import Path

from engram_core.model.memory import USER
from engram_core.redaction.redactor import Redactor
from engram_core.store import changelog, forgetting, memories, pages, patterns
from engram_core.store.pages import PageRecord
from engram_core.text.strings import one_line
from engram_core.wiki import document, region
from engram_core.wiki.site import Site, is_page


def pick_up(site: Site, changed: list[PageRecord], redact: Redactor) -> list[str]:
    """Returns what was applied, in words. A missing page or line changes nothing, and is written again."""
    missing = [record for record in changed if not site.stamp_of(record)]
    if missing:
        _follow_moves(site, missing)
    applied = []
    for record in changed:
        with changelog.action(site.db, "edit", USER):
            record.stamp, record.problem = site.stamp_of(record), ""
            if record.stamp and record.path.endswith(".md"):
                try:
                    applied += _apply(site, record, document.read(site.file_of(record)), redact)
                except document.UnreadablePage as error:
                    record.problem = str(error)
            elif not record.stamp:
                record.generated = ""
            pages.save(site.db, record)
            pages.mark_due(site.db, [record.project])
    return applied


def _follow_moves(site: Site, missing: list[PageRecord]) -> None:
    known = {site.file_of(record) for record in site.records.values()}
    root = Path(site.root)
    visible = (file for file in root.rglob("*.md") if "/." not in f"/{file.relative_to(root)}")  # not .trash
    strangers = [file for file in visible if file not in known]
    for record in missing if len(strangers) * len(missing) < 100_000 else ():
        if moved := next((file for file in strangers if is_page(file, record.id)), None):
            record.path = moved.relative_to(root).as_posix()


def _apply(site: Site, record: PageRecord, page: document.Document, redact: Redactor) -> list[str]:
    db, applied = site.db, []
    _, kind, key = record.id.split("/") if record.id.count("/") == 2 else ("", "", "")
    says = page.is_dismissed if kind not in ("", "file") else None
    if says is not None and patterns.set_dismissed(db, record.project, kind, key, says):
        applied.append(f"{'dismissed' if says else 'restored'} the pattern of {record.path}")

    lines, texts = pages.baseline(db, record)
    shown = {entry.partition(":")[0]: entry for entry in texts}
    for memory_id, text in region.parse(page.region, texts).memories.items():
        memory, seen = memories.get(db, memory_id), region.text_hash(memory_id, text)
        # Against what the page showed, not against the memory, which may have changed since.
        is_new = shown[memory_id] != seen if memory_id in shown else not _once_said(site, memory_id, text)
        if memory and memory.state == "active" and is_new:
            shown[memory_id] = seen
            if (edited := one_line(redact(text))) and edited != memory.text:
                memories.update(db, memory_id, text=edited, edited_at=time.time())
                applied.append(f"changed memory {memory_id}")
    pages.set_baseline(db, record, lines, shown.values())
    return applied


def _once_said(site: Site, memory_id: str, text: str) -> bool:
    """For a page of which the database knows nothing, as after an import."""
    return text in map(one_line, forgetting.wordings(changelog.history(site.db, memory_id)))
