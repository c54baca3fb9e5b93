"""A large backlog is indexed in batches."""

import pytest

from engram_core.store import index_terms, indexing
from engram_core.store.connection import DatabaseError
from tests.support.inprocess import read

TABLES = (*index_terms.TERM_TABLES, "documents", "labels")


@pytest.fixture
def backlog(db, world, shop):
    for number in range(3):
        talk = world.transcript(shop)
        for turn in range(4):
            talk.user(f"Warum schlägt die Prüfung {number} fehl?").edit(f"part{turn}.py")
            talk.assistant(f"The check of part {turn} is fixed.")
        read(db, talk.path, keep_turns=True)
    indexing.catch_up(db)


def indexed_anew(db):
    indexing.start_over(db)
    indexing.catch_up(db)
    return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES}


@pytest.mark.parametrize("size", [1, 5, 27])
def test_the_size_of_a_batch_makes_no_difference(db, backlog, monkeypatch, size):
    in_one_batch = indexed_anew(db)
    assert len(in_one_batch["search"]) == 27
    assert all(in_one_batch.values())
    monkeypatch.setattr(index_terms, "_ENTRIES_IN_A_BATCH", size)
    assert indexed_anew(db) == in_one_batch


def test_a_batch_that_cannot_be_written_leaves_everything_due(db, backlog, monkeypatch):
    monkeypatch.setattr(index_terms, "_ENTRIES_IN_A_BATCH", 5)
    indexing.start_over(db)
    db.execute("INSERT INTO search (rowid, words) VALUES (2, 'in the way')")
    with pytest.raises(DatabaseError):
        indexing.catch_up(db)
    assert db.execute("SELECT count(*) FROM documents").fetchone() == (0,)
    assert db.execute("SELECT count(*) FROM index_due").fetchone() >= (27,)
