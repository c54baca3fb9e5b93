"""The wiki pages that Engram wrote, and which projects' pages are out of date. It holds no page text."""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass

Connection = sqlite3.Connection  # `uninstall.sh` imports this without the dependencies

SHARED = ""  # in place of a project, for the pages that belong to none


@dataclass(slots=True)
class PageRecord:
    root: str
    id: str
    path: str  # relative to the root
    stamp: str = ""  # the file's size and time when it was last read or written
    generated: str = ""  # a hash of what Engram put in it
    content: str = ""  # a hash of the file, while it holds nothing of the user's
    problem: str = ""

    @property
    def project(self) -> str:
        return self.id.partition("/")[0] if "/" in self.id else SHARED


_COLUMNS = "root, id, path, stamp, generated, content, problem"


def under(db: Connection, root: str) -> dict[str, PageRecord]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM pages WHERE root = ?", (root,))
    return {row[1]: PageRecord(*row) for row in rows}


def roots(db: Connection) -> list[str]:
    return [root for (root,) in db.execute("SELECT DISTINCT root FROM pages")]


def folders(db: Connection) -> set[str]:
    rows = db.execute("SELECT root, path FROM pages")
    return {f"{root}/{path.rpartition('/')[0]}" for root, path in rows}


def problems(db: Connection, root: str) -> list[str]:
    query = "SELECT path, problem FROM pages WHERE root = ? AND problem != '' ORDER BY path"
    return [f"{root}/{path} is left as it is: {problem}" for path, problem in db.execute(query, (root,))]


def save(db: Connection, page: PageRecord) -> None:
    db.execute(
        f"INSERT INTO pages ({_COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (root, id)"
        " DO UPDATE SET path = ?3, stamp = ?4, generated = ?5, content = ?6, problem = ?7",
        astuple(page),
    )


def delete(db: Connection, page: PageRecord) -> None:
    db.execute("DELETE FROM pages WHERE root = ? AND id = ?", (page.root, page.id))


def baseline(db: Connection, page: PageRecord) -> tuple[list[str], set[str]]:
    """Hashes of the lines that Engram has written on the page, and of its memories as they were last seen.

    A page that is new to this folder may have been moved here from the one that `wiki_dir` named before.
    """
    query = "SELECT lines, texts FROM pages WHERE id = ? AND lines != '' ORDER BY root = ? DESC, rowid DESC"
    row = db.execute(query, (page.id, page.root)).fetchone()
    return (row[0].split(), set(row[1].split())) if row else ([], set())


def set_baseline(db: Connection, page: PageRecord, lines: Iterable[str], texts: Iterable[str]) -> None:
    values = (" ".join(lines), " ".join(texts), page.root, page.id)
    db.execute("UPDATE pages SET lines = ?, texts = ? WHERE root = ? AND id = ?", values)


def mark_due(db: Connection, projects: Iterable[str]) -> None:
    db.executemany("INSERT OR REPLACE INTO wiki_due VALUES (?, 0)", [(project,) for project in projects])


def take_due(db: Connection) -> set[str]:
    """They stay marked until `finish_due`, so that a killed writer's work is done again."""
    taken = [project for (project,) in db.execute("SELECT project FROM wiki_due")]
    db.executemany("UPDATE wiki_due SET taken = 1 WHERE project = ?", [(project,) for project in taken])
    return set(taken)


def finish_due(db: Connection) -> None:
    """Those that were marked again meanwhile stay."""
    db.execute("DELETE FROM wiki_due WHERE taken")


def is_current_root(db: Connection, root: str) -> bool:
    return bool(db.execute("SELECT 1 FROM meta WHERE key = 'wiki_root' AND value = ?", (root,)).fetchone())


def set_current_root(db: Connection, root: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES ('wiki_root', ?)", (root,))
