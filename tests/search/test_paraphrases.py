"""How a search finds what was said in other words."""

import pytest

from engram_core.app import forgettable, scope
from engram_core.search import recall
from engram_core.store import identity
from engram_core.text import synonyms, terms
from tests.support.inprocess import core_of, remember, search


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("deleting", "The job removes old rows"),
        ("dependencies", "One library is vendored"),
        ("release notes", "The changelog is generated"),
        ("release-notes", "The changelog is generated"),
        ("changelog", "Release notes are generated"),
        ("why is it hanging?", "The import froze"),
    ],
)
def test_a_synonym_matches_in_any_form_and_as_a_phrase(db, shop, query, text):
    remember(db, text, shop)
    remember(db, "Fonts are cached", shop)
    assert search(db, query) == [text]


def test_the_typed_word_beats_a_rarer_synonym_and_a_heap_of_them(db, world, shop):
    literal = [f"Delete old {things} on request" for things in ("carts", "orders", "invoices")]
    others = ["Purge old logs on request", "Erase, purge, drop or remove"]
    for text in literal + others:
        remember(db, text, shop)
    hits = world.json("search", "delete", "--explain", cwd=shop)
    assert {hit["text"] for hit in hits[:3]} == set(literal)
    named = {hit["text"]: list(hit["explain"]["terms"]) for hit in hits}
    assert named[literal[0]] == ["delete"]
    assert named[others[0]] == ["purge (for delete)"]
    assert len(named[others[1]]) == 1


def test_forget_and_recall_take_words_literally(db, shop):
    memory = remember(db, "Purge the changelog", shop)
    place = scope.at_folder(str(shop))
    project = identity.find(db, place)
    assert search(db, "erase release notes") == ["Purge the changelog"]
    for words, expected in {"purge changelog": [memory], "erase release notes": []}.items():
        assert [found.id for found in forgettable.matching(core_of(db), place, words)] == expected
        assert recall.memory_ids(db, project, "shop", "another", words) == expected


def test_the_words_that_frame_a_question_count_for_little(db, shop):
    framing = "Ana decided it"
    for text in (framing, "Quotas reset at midnight", "Quotas are per account"):
        remember(db, text, shop)
    assert search(db, "what did we decide about quotas?")[-1] == framing
    assert search(db, "decide quotas")[0] == framing


def test_every_synonym_is_written_as_it_is_indexed():
    words = {word for group in synonyms._GROUPS for word in group.replace("-", " ").split()}
    assert [word for word in words if terms.of_text(word) != [word]] == []
