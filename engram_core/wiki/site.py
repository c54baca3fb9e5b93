"""One wiki folder: where each page is, and how to link to it."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from engram_core.model.pattern import Pattern
from engram_core.store import pages, session_pages
from engram_core.store.connection import Connection
from engram_core.store.pages import PageRecord
from engram_core.system import page_files
from engram_core.wiki.markdown import Markdown, escape, file_name, label

HOME = "home"  # the id of the front page
# The middle of a page's id, where a pattern's page has its kind.
SESSION = "session"
MONTH = "month"

_PROJECTS = "projects/"


def page_id(pattern: Pattern) -> str:
    return f"{pattern.project}/{pattern.kind}/{pattern.key}"


def overview_id(project: str) -> str:
    return f"{project}/overview"


def month_id(project: str, month: str) -> str:
    return f"{project}/{MONTH}/{month}"


def session_page_id(project: str, session_id: str) -> str:
    return f"{project}/{SESSION}/{quote(session_id, safe='')}"


def kind_of(record: PageRecord) -> str:
    """Returns the middle of the page's id, or "" if that has none."""
    parts = record.id.split("/")
    return parts[1] if len(parts) == 3 else ""


def session_of(record: PageRecord) -> str:
    """Returns the id of the session that the page is about, or "" for any other page."""
    return unquote(record.id.rpartition("/")[2]) if kind_of(record) == SESSION else ""


class PatternKey(NamedTuple):
    kind: str
    key: str


def pattern_of(record: PageRecord) -> PatternKey | None:
    """Returns the pattern that the page is about, or None for any other page. It reverses `page_id`."""
    parts = record.id.split("/")
    if len(parts) != 3:
        return None
    _, kind, key = parts
    return None if kind in ("file", SESSION, MONTH) else PatternKey(kind, key)


class Site:
    def __init__(self, db: Connection, root: str, with_sessions: bool = True) -> None:
        """Without `with_sessions`, the record of a session's page is loaded only when it is asked for."""
        self.db = db
        self.root = root
        self.records = pages.under(db, root) if with_sessions else pages.of_no_session(db, root)
        # Some file systems ignore case, so no two paths may differ in that alone.
        self._taken_paths = {record.path.casefold() for record in self.records.values()}

    def load_every_record(self) -> None:
        for record in pages.under(self.db, self.root).values():
            self._add(record)

    def session_record(self, project: str, session_id: str) -> PageRecord | None:
        wanted = session_page_id(project, session_id)
        if wanted not in self.records and (record := pages.get(self.db, self.root, wanted)):
            self._add(record)
        return self.records.get(wanted)

    def _add(self, record: PageRecord) -> None:
        if record.id not in self.records:
            self.records[record.id] = record
            self._taken_paths.add(record.path.casefold())

    def mark_due(self, record: PageRecord) -> None:
        pages.mark_due(self.db, [record.project])
        if session_id := session_of(record):
            session_pages.mark_due(self.db, record.project, session_id)

    def file_of(self, record: PageRecord) -> Path:
        return Path(self.root, record.path)

    def stamp_of(self, record: PageRecord) -> str:
        """Returns the present stamp of the page's file, or "" if it is missing."""
        return page_files.stamp_of(self.root, record.path)

    def inode_of(self, record: PageRecord) -> str:
        try:
            return str(os.stat(os.path.join(self.root, record.path)).st_ino)
        except OSError:
            return ""

    def has_changed(self, record: PageRecord) -> bool:
        """Returns whether the file was saved, moved or deleted since Engram last read or wrote it."""
        return self.stamp_of(record) != record.stamp

    def changed_records(self) -> list[PageRecord]:
        return [record for record in self.records.values() if self.has_changed(record)]

    def place(self, page_id: str, folder: str, name: str, suffix: str = ".md") -> PageRecord:
        """Gives a new page a free path, and returns the page's record. `folder` is empty or ends in "/".

        A page keeps the path that it was first given, so that the user's links to it last.
        """
        if page_id not in self.records:
            candidates = (f"{folder}{stem}{suffix}" for stem in _numbered_names(name))
            path = next(candidate for candidate in candidates if self._is_free(candidate, page_id))
            self._add(PageRecord(root=self.root, id=page_id, path=path))
        return self.records[page_id]

    def _is_free(self, path: str, page_id: str) -> bool:
        if path.casefold() in self._taken_paths:
            return False
        file = Path(self.root, path)
        if file.exists() or file.is_symlink():
            return page_files.id_in(file) == page_id  # one that the store has lost track of is taken back
        return True

    def rename(self, page_id: str, folder: str, name: str) -> None:
        """Moves a page to a free path with this name."""
        old = self.records.pop(page_id)
        new_path = self.place(page_id, folder, name).path
        new = replace(old, path=new_path)
        self.records[page_id] = new
        if old.stamp:
            self.file_of(new).parent.mkdir(parents=True, exist_ok=True)
            self.file_of(old).rename(self.file_of(new))
        pages.save(self.db, new)

    def project_folder(self, project: str, name: str) -> str:
        """Returns the folder of the project's main pages, or a free one if it has none yet."""
        # The user may have moved any of these elsewhere.
        for page in ("overview", "handoffs", "decisions", "preferences"):
            record = self.records.get(f"{project}/{page}")
            if record is None:
                continue
            folder = record.path.rpartition("/")[0]
            if folder.startswith(_PROJECTS):
                return f"{folder}/"
        taken_names = {path.split("/")[1] for path in self._taken_paths if path.startswith(_PROJECTS)}
        free_name = next(stem for stem in _numbered_names(name) if stem.casefold() not in taken_names)
        return f"{_PROJECTS}{free_name}/"

    def link(self, page_id: str, text: str) -> Markdown:
        target = self._link_prefix + self.records[page_id].path.removesuffix(".md")
        return Markdown(f"[[{target}|{label(text)}]]")

    def session_link(self, session_id: str, text: str) -> Markdown:
        """Returns a link to the session's page, or only the text if it has none."""
        for project in session_pages.projects_of(self.db, session_id):
            if record := self.session_record(project, session_id):
                return self.link(record.id, text)
        return escape(text)

    @cached_property
    def _link_prefix(self) -> str:
        """Returns the wiki's path within its Obsidian vault, since a link's path starts at the vault."""
        root = Path(self.root).resolve()
        folders = root.relative_to(_vault_of(root)).parts
        if any(file_name(folder) != folder for folder in folders):
            return ""  # a link cannot hold such a name
        return "".join(f"{folder}/" for folder in folders)


def _vault_of(root: Path) -> Path:
    """Returns the Obsidian vault that holds the folder, or else the folder itself."""
    for folder in (root, *root.parents):
        if (folder / ".obsidian").is_dir():
            return folder
    return root


def _numbered_names(name: str) -> Iterator[str]:
    """Yields the name as a file name, then with " 2", " 3" and so on."""
    stem = file_name(name)
    yield stem
    for number in itertools.count(2):
        yield f"{stem} {number}"
