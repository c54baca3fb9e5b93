"""Stores each document's vector, for search by meaning. `index` reads them."""

from collections.abc import Iterable
from typing import NamedTuple

from engram_core.store.connection import Connection
from engram_core.store.database import column, transaction
from engram_core.text.strings import text_hash


class Embedding(NamedTuple):
    n: int  # the document's number
    text: str  # what the vector was made from
    vector: bytes


def documents_without(db: Connection, most: int) -> list[int]:
    """Returns the numbers of the documents that have no vector yet, newest first."""
    query = "SELECT n FROM documents WHERE n NOT IN (SELECT n FROM vectors) ORDER BY n DESC LIMIT ?"
    return column(db, query, (most,))


def save(db: Connection, embeddings: Iterable[Embedding]) -> None:
    """Stores each vector, unless its document was changed or forgotten while it was being made."""
    query = "INSERT OR REPLACE INTO vectors SELECT n, ? FROM documents WHERE n = ? AND text_hash = ?"
    rows = [(embedding.vector, embedding.n, text_hash(embedding.text)) for embedding in embeddings]
    with transaction(db):
        db.executemany(query, rows)


def are_by(db: Connection, model: str) -> bool:
    return column(db, "SELECT value FROM meta WHERE key = 'vectors_by'") == [model]


def use_model(db: Connection, name: str) -> None:
    """Records which model makes the vectors, and drops those of any other, which mean nothing to it."""
    if are_by(db, name):
        return
    with transaction(db):
        db.execute("DELETE FROM vectors")
        db.execute("INSERT OR REPLACE INTO meta VALUES ('vectors_by', ?)", (name,))
