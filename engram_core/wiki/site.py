"""One wiki folder: where each page is, and how to link to it."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from engram_core.model.pattern import Pattern
from engram_core.store import pages
from engram_core.store.connection import Connection
from engram_core.store.pages import PageRecord
from engram_core.wiki.markdown import Markdown, file_name, label

HOME = "home"


def page_id(pattern: Pattern) -> str:
    return f"{pattern.project}/{pattern.kind}/{pattern.key}"


def overview_id(project: str) -> str:
    return f"{project}/overview"


def _numbered(name: str) -> Iterator[str]:
    stem = file_name(name)
    return itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))


class Site:
    def __init__(self, db: Connection, root: str) -> None:
        self.db, self.root, self.records = db, root, pages.under(db, root)
        self._taken = {record.path.casefold() for record in self.records.values()}

    def file_of(self, record: PageRecord) -> Path:
        return Path(self.root, record.path)

    def stamp_of(self, record: PageRecord) -> str:
        """Empty where the file is missing."""
        try:
            stat = self.file_of(record).stat()
        except OSError:
            return ""
        return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"

    def changed(self) -> list[PageRecord]:
        return [record for record in self.records.values() if record.stamp != self.stamp_of(record)]

    def place(self, page_id: str, folder: str, name: str, suffix: str = ".md") -> PageRecord:
        """A page keeps the path that it was first given, so that the user's links to it last."""
        if page_id not in self.records:
            candidates = (f"{folder}{stem}{suffix}" for stem in _numbered(name))
            path = next(candidate for candidate in candidates if self._is_free(candidate, page_id))
            self.records[page_id] = PageRecord(self.root, page_id, path)
            self._taken.add(path.casefold())
        return self.records[page_id]

    def rename(self, page_id: str, folder: str, name: str) -> None:
        old = self.records.pop(page_id)
        self.records[page_id] = new = replace(old, path=self.place(page_id, folder, name).path)
        if old.stamp:
            self.file_of(new).parent.mkdir(parents=True, exist_ok=True)
            self.file_of(old).rename(self.file_of(new))
        pages.save(self.db, new)

    def _is_free(self, path: str, page_id: str) -> bool:
        """A page of ours that the database has lost track of is taken back."""
        file = Path(self.root, path)
        if path.casefold() in self._taken:
            return False
        return not (file.exists() or file.is_symlink()) or is_page(file, page_id)

    def project_folder(self, project: str, name: str) -> str:
        """Where its main pages are; the user may have moved any of them elsewhere."""
        for page in ("overview", "handoffs", "decisions", "preferences"):
            record = self.records.get(f"{project}/{page}")
            if record and record.path.startswith("projects/") and record.path.count("/") > 1:
                return record.path[: record.path.rfind("/") + 1]
        used = {path.split("/")[1] for path in self._taken if path.startswith("projects/")}
        return f"projects/{next(stem for stem in _numbered(name) if stem.casefold() not in used)}/"

    @cached_property
    def _within_vault(self) -> str:
        """A link's path starts at the vault, of which the wiki may be one folder."""
        root = Path(self.root).resolve()
        vault = next((folder for folder in (root, *root.parents) if (folder / ".obsidian").is_dir()), root)
        inside = root.relative_to(vault).parts
        is_linkable = all(file_name(part) == part for part in inside)
        return "".join(f"{part}/" for part in inside) if is_linkable else ""

    def link(self, page_id: str, text: str) -> Markdown:
        target = self._within_vault + self.records[page_id].path.removesuffix(".md")
        return Markdown(f"[[{target}|{label(text)}]]")


def is_page(file: Path, page_id: str) -> bool:
    try:
        with file.open(encoding="utf-8", errors="replace") as opened:
            lines = opened.read(4096).splitlines()
    except OSError:
        return False
    return any(line.lstrip("# ").replace('"', "").split() == ["engram:", page_id] for line in lines)
