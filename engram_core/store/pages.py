"""Records the wiki pages that Engram wrote, without their text, and whose pages are out of date."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

Connection = sqlite3.Connection  # `uninstall.sh` imports this module without the dependencies

SHARED = ""  # in place of a project, for the pages that belong to none

_REFUSAL_START = "your edit of memory "
_REFUSAL_MIDDLE = " was not applied: "


@dataclass(slots=True)
class PageRecord:
    root: str  # the wiki's folder
    id: str  # "NAME" for a shared page, "PROJECT/NAME", or "PROJECT/KIND/KEY" for one of many
    path: str  # relative to the root
    stamp: str = ""  # the file's size and times when it was last read or written; empty if it was missing
    generated: str = ""  # a hash of what Engram put in it
    content: str = ""  # a hash of the file, while it holds nothing of the user's
    problem: str = ""  # why the page cannot be read, or else a line for each refused edit

    @property
    def project(self) -> str:
        return self.id.partition("/")[0] if "/" in self.id else SHARED

    @property
    def is_unreadable(self) -> bool:
        return bool(self.problem) and not self.refusals

    @property
    def refusals(self) -> dict[str, str]:
        """Returns why each refused edit on the page was refused, by the id of its memory."""
        if not self.problem.startswith(_REFUSAL_START):
            return {}
        reasons = {}
        for line in self.problem.split("\n"):
            memory_id, _, reason = line.removeprefix(_REFUSAL_START).partition(_REFUSAL_MIDDLE)
            reasons[memory_id] = reason
        return reasons

    def set_refusals(self, reasons: Mapping[str, str]) -> None:
        """Makes these the page's problem. Each reason must be one line."""
        self.problem = "\n".join(
            f"{_REFUSAL_START}{memory_id}{_REFUSAL_MIDDLE}{reason}" for memory_id, reason in reasons.items()
        )


@dataclass(slots=True)
class Baseline:
    """Hashes of what a page has held, against which the user's changes are found."""

    line_hashes: list[str]  # of the lines that Engram has written on it, newest first
    memory_hashes: dict[str, str]  # of each memory's text as it last stood there, by id


@dataclass(slots=True)
class Version:
    """The last version of a page that Engram wrote. It outlasts the page, as an old one may turn up later."""

    number: int = 0  # as in the page's first marker; 0 if it has had none
    written: str = ""  # a hash of what it says; empty once an edit has been applied from it
    inode: str = ""  # of its file, which a rename keeps and a copy does not


_SELECT_RECORDS = "SELECT root, id, path, stamp, generated, content, problem FROM pages"


def under(db: Connection, root: str) -> dict[str, PageRecord]:
    """Returns the pages of one wiki folder, by id."""
    records = [PageRecord(*row) for row in db.execute(f"{_SELECT_RECORDS} WHERE root = ?", (root,))]
    return {record.id: record for record in records}


def of_no_session(db: Connection, root: str) -> dict[str, PageRecord]:
    """Returns them without the sessions' pages, which are as many as the history is long."""
    query = f"{_SELECT_RECORDS} INDEXED BY pages_of_no_session WHERE root = ? AND id NOT GLOB '*/session/*'"
    records = [PageRecord(*row) for row in db.execute(query, (root,))]
    return {record.id: record for record in records}


def get(db: Connection, root: str, page_id: str) -> PageRecord | None:
    row = db.execute(f"{_SELECT_RECORDS} WHERE root = ? AND id = ?", (root, page_id)).fetchone()
    return PageRecord(*row) if row else None


def keys_with_notes(db: Connection, project: str, kind: str) -> set[str]:
    """Returns the keys of the patterns whose pages hold something of the user's."""
    start = f"{project}/{kind}/"
    query = "SELECT id FROM pages WHERE stamp != '' AND content = '' AND instr(id, ?) = 1"
    return {page_id.removeprefix(start) for (page_id,) in db.execute(query, (start,))}


def roots(db: Connection) -> list[str]:
    """Returns every wiki folder that has pages, including those that `wiki_dir` named before."""
    return [root for (root,) in db.execute("SELECT DISTINCT root FROM pages")]


def folders(db: Connection) -> set[str]:
    """Returns every folder that directly holds a page."""
    rows = db.execute("SELECT root, path FROM pages")
    return {f"{root}/{path.rpartition('/')[0]}" for root, path in rows}


def problems(db: Connection, root: str) -> list[str]:
    """Returns a message for each page that has a problem."""
    query = f"{_SELECT_RECORDS} WHERE root = ? AND problem != '' ORDER BY path"
    return [_problem_message(PageRecord(*row)) for row in db.execute(query, (root,))]


def _problem_message(page: PageRecord) -> str:
    file = f"{page.root}/{page.path}"
    if page.is_unreadable:
        return f"{file} is left as it is: {page.problem}"
    refusals = page.problem.replace("\n", ". Also, ")
    return f"in {file}, {refusals}"


def save(db: Connection, page: PageRecord) -> None:
    db.execute(
        "INSERT INTO pages (root, id, path, stamp, generated, content, problem)"
        " VALUES (:root, :id, :path, :stamp, :generated, :content, :problem)"
        " ON CONFLICT (root, id) DO UPDATE"
        " SET path = :path, stamp = :stamp, generated = :generated, content = :content, problem = :problem",
        {name: getattr(page, name) for name in PageRecord.__slots__},
    )


def delete(db: Connection, page: PageRecord) -> None:
    db.execute("DELETE FROM pages WHERE root = ? AND id = ?", (page.root, page.id))


def baseline(db: Connection, page: PageRecord) -> Baseline:
    """Returns the page's baseline, which is empty if Engram has no record of writing it.

    A page that is new to this folder takes its baseline from the folder that `wiki_dir` named before, as
    the user may have moved it here.
    """
    query = "SELECT lines, texts FROM pages WHERE id = ? AND lines != '' ORDER BY root = ? DESC, rowid DESC"
    row = db.execute(query, (page.id, page.root)).fetchone()
    if row is None:
        return Baseline(line_hashes=[], memory_hashes={})
    lines, texts = row
    memory_hashes = dict(entry.split(":") for entry in texts.split())
    return Baseline(line_hashes=lines.split(), memory_hashes=memory_hashes)


def set_baseline(db: Connection, page: PageRecord, baseline: Baseline) -> None:
    lines = " ".join(baseline.line_hashes)
    texts = " ".join(f"{memory_id}:{text_hash}" for memory_id, text_hash in baseline.memory_hashes.items())
    db.execute(
        "UPDATE pages SET lines = ?, texts = ? WHERE root = ? AND id = ?", (lines, texts, page.root, page.id)
    )


def version(db: Connection, page: PageRecord) -> Version:
    """Returns the page's last version, which like its baseline may come from an earlier folder."""
    query = (
        "SELECT number, written, inode FROM page_versions WHERE id = ? ORDER BY root = ? DESC, number DESC"
    )
    row = db.execute(query, (page.id, page.root)).fetchone()
    return Version(*row) if row else Version()


def set_version(db: Connection, page: PageRecord, version: Version) -> None:
    db.execute(
        "INSERT OR REPLACE INTO page_versions (root, id, number, written, inode) VALUES (?, ?, ?, ?, ?)",
        (page.root, page.id, version.number, version.written, version.inode),
    )


def was_applied(db: Connection, edit_hash: str) -> bool:
    return db.execute("SELECT 1 FROM page_edits WHERE hash = ?", (edit_hash,)).fetchone() is not None


def mark_applied(db: Connection, edit_hash: str) -> None:
    db.execute("INSERT OR IGNORE INTO page_edits VALUES (?)", (edit_hash,))


def mark_due(db: Connection, projects: Iterable[str]) -> None:
    """Marks the projects' pages as out of date."""
    db.executemany("INSERT OR REPLACE INTO wiki_due VALUES (?, 0)", [(project,) for project in projects])


def are_any_due(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM wiki_due").fetchone() is not None


def take_due(db: Connection) -> set[str]:
    """Returns the projects that are due.

    They stay marked until `finish_due`, so that the work of a writer that is killed is done again.
    """
    projects = [project for (project,) in db.execute("SELECT project FROM wiki_due")]
    db.executemany("UPDATE wiki_due SET taken = 1 WHERE project = ?", [(project,) for project in projects])
    return set(projects)


def finish_due(db: Connection) -> None:
    """Unmarks the projects that were taken, except those that were marked again meanwhile."""
    db.execute("DELETE FROM wiki_due WHERE taken")


def is_current_root(db: Connection, root: str) -> bool:
    """Returns whether this is the wiki folder that was refreshed last."""
    row = db.execute("SELECT 1 FROM meta WHERE key = 'wiki_root' AND value = ?", (root,)).fetchone()
    return row is not None


def set_current_root(db: Connection, root: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES ('wiki_root', ?)", (root,))
