"""Reading the search index. Hooks and the quick `search` import this; `indexing` writes it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from engram_core.model.plain import Document, Filters
    from engram_core.store.connection import Connection

# What a match counts for: in the text; in its topic, tags, files or date; in the turn that it answers; in
# the other turns around it. Above 1, a repeat of one word adds less than a match of another.
WEIGHTS = {"words": 2.0, "labels": 1.6, "answered": 0.8, "context": 0.4}

_BM25 = f"bm25(search, {', '.join(map(str, WEIGHTS.values()))})"
_MATCHING = "FROM search CROSS JOIN documents d ON d.n = search.rowid WHERE search MATCH :match"
_IN_LIST = "IN (SELECT value FROM json_each(:numbers))"
_FIELDS = (
    "n",
    "id",
    "source",
    "kind",
    "project",
    "agent",
    "session",
    "turn",
    "speaker",
    "time",
    "pinned",
    "strength",
    "state",
)
_LABELLED = "EXISTS (SELECT 1 FROM labels l WHERE l.n = d.n AND"
_CONDITIONS = {
    "project": "d.project IN ('', :project)",
    "sources": "instr(:sources, d.source)",
    "kinds": "instr(:kinds, d.kind)",
    "agent": ":agent IN (lower(d.agent), d.speaker)",
    "since": "d.time >= :since",
    "until": "d.time < :until",
    "tag": f"{_LABELLED} l.kind = 'tag' AND l.value = :tag)",
    # The same file, a file of that name in any folder, or one in that folder.
    "file": f"{_LABELLED} l.kind = 'file' AND instr('/' || l.value || '/', '/' || :file || '/'))",
}


def _where(filters: Filters) -> str:
    conditions = [sql for name, sql in _CONDITIONS.items() if filters.get(name) is not None]
    return "".join(
        f" AND {sql}" for sql in conditions + ["d.state = 'active'"] * (not filters.get("history"))
    )


def phrase(term: str) -> str:
    """Terms hold only letters and digits, and perhaps a closing * for any ending."""
    return f'"{term[:-1]}"*' if term.endswith("*") else f'"{term}"'


def any_of(terms: Iterable[str]) -> str:
    return "(" + " OR ".join(map(phrase, terms)) + ")"


def is_behind(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM index_due LIMIT 1").fetchone())


def size(db: Connection, enough: int) -> int:
    return int(db.execute("SELECT count(*) FROM (SELECT 1 FROM documents LIMIT ?)", (enough,)).fetchone()[0])


def count(db: Connection, term: str, enough: int) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)"
    return int(db.execute(query, (phrase(term), enough)).fetchone()[0])


def newest_matching(db: Connection, match: str, filters: Filters, most: int) -> list[int]:
    """Unscored, which makes it cheap."""
    query = f"SELECT d.n {_MATCHING}{_where(filters)} ORDER BY search.rowid DESC LIMIT :most"
    return [n for (n,) in db.execute(query, {**filters, "match": match, "most": most})]


def best_matching(
    db: Connection, match: str, filters: Filters, most: int, among: Iterable[int] | None = None
) -> dict[int, float]:
    """BM25 by document, best first. The + keeps SQLite from starting the query anew for each of `among`."""
    only = "" if among is None else f" AND +search.rowid {_IN_LIST}"
    query = f"SELECT d.n, -{_BM25} {_MATCHING}{only}{_where(filters)} ORDER BY 2 DESC, 1 DESC LIMIT :most"
    return dict(
        db.execute(query, {**filters, "match": match, "most": most, "numbers": str(list(among or ()))})
    )


def holding(db: Connection, term: str, among: Iterable[int]) -> set[int]:
    query = f"SELECT rowid FROM search WHERE search MATCH :match AND rowid {_IN_LIST}"
    return {n for (n,) in db.execute(query, {"match": phrase(term), "numbers": str(list(among))})}


def _documents(db: Connection, rest: str, values: dict[str, object]) -> list[Document]:
    columns = ", ".join(f"d.{name}" for name in _FIELDS)
    rows = db.execute(f"SELECT {columns}, (SELECT text FROM search WHERE rowid = d.n) {rest}", values)
    found: list[Any] = [dict(zip((*_FIELDS, "text"), row, strict=True)) for row in rows]
    return found


def documents(db: Connection, numbers: Iterable[int]) -> list[Document]:
    return _documents(db, f"FROM documents d WHERE n {_IN_LIST}", {"numbers": str(list(numbers))})


def newest(db: Connection, filters: Filters, most: int) -> list[Document]:
    one_source = "d.source = :sources" if len((filters.get("sources") or "").split()) == 1 else "1"
    rest = f"FROM documents d WHERE {one_source}{_where(filters)} ORDER BY time DESC, n DESC LIMIT :most"
    return _documents(db, rest, {**filters, "most": most})


def starting_with(db: Connection, prefix: str) -> list[Document]:
    """Two at most, an exact match first."""
    rest = "FROM documents d WHERE id >= :prefix AND id < :prefix || char(1114111) ORDER BY id LIMIT 2"
    return _documents(db, rest, {"prefix": prefix})


def same_text(db: Connection, project: str, text_hash: str) -> list[Document]:
    """Active memories that this project sees, its own first."""
    rest = (
        "FROM documents d INDEXED BY documents_by_text WHERE text_hash = :hash AND source = 'memory'"
        " AND project IN ('', :project) AND state = 'active' ORDER BY project DESC"
    )
    return _documents(db, rest, {"hash": text_hash, "project": project})


def copies_of(db: Connection, text_hash: str) -> list[Document]:
    """Memories with that text, in any state and any project."""
    rest = "FROM documents d INDEXED BY documents_by_text WHERE text_hash = :hash AND source = 'memory'"
    return _documents(db, rest, {"hash": text_hash})


def timeless(db: Connection, most: int) -> list[int]:
    """The newest pinned memories and preferences."""
    query = "SELECT n FROM documents WHERE pinned OR kind = 'preference' ORDER BY n DESC LIMIT ?"
    return [n for (n,) in db.execute(query, (most,))]


def beside(db: Connection, filters: Filters, time: float, n: int, most: int, later: bool) -> list[Document]:
    """The nearest before or after a place in time, nearest first."""
    compare, order = (">", "ASC") if later else ("<", "DESC")
    rest = (
        "FROM documents d INDEXED BY documents_by_time"
        f" WHERE (time, n) {compare} (:time, :n){_where(filters)}"
        f" ORDER BY time {order}, n {order} LIMIT :most"
    )
    return _documents(db, rest, {**filters, "time": time, "n": n, "most": most})


def vectors(db: Connection, filters: Filters) -> Iterable[tuple[int, bytes]]:
    query = f"SELECT n, vector FROM vectors JOIN documents d USING (n) WHERE 1{_where(filters)}"
    return db.execute(query, dict(filters))


def project_names(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT id, name FROM projects"))
