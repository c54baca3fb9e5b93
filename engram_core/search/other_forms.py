"""Finds the indexed forms of a word in other languages than English, whose endings SQLite handles itself.

The stemming is done here, for the few indexed words that start as the query's does. So indexing needs
no language, and a store of English alone never loads the stemmers.
"""

from __future__ import annotations

from engram_core.store import spellings
from engram_core.text import languages, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.store.connection import Connection

_SHORTEST_STEM = 3
_SHORTEST_LATIN_STEM = 4  # with so many languages to try, a shorter one joins unrelated words
_LONGEST_ENDING = 7
_MOST_COMPARED = 300
_MOST_FORMS = 12


def of_word(db: Connection, word: str) -> list[str]:
    """Returns the terms of the other words that have its stem in some language, the likeliest first."""
    term = terms.folded(word)
    if not languages.is_arabic(word) and not _has_neighbour(db, term):
        return []
    from engram_core.text import stems

    votes: dict[str, int] = {}  # how many languages take each for a form of the word
    shortest = _SHORTEST_LATIN_STEM if term.isascii() else _SHORTEST_STEM
    for language in stems.languages_of(word):
        for stem in stems.stems_of(word, language):
            if len(stem) < min(shortest, len(term)):
                continue
            # A stem's last letter may not be the word's.
            start = stem[: max(len(stem) - 1, _SHORTEST_STEM)]
            for other in spellings.starting_with(db, start, _MOST_COMPARED):
                if stem in stems.stems_of(other, language):
                    form = terms.folded(other)
                    votes[form] = votes.get(form, 0) + 1
    votes.pop(term, None)
    return sorted(votes, key=lambda form: (-votes[form], form))[:_MOST_FORMS]


def _has_neighbour(db: Connection, term: str) -> bool:
    start = term[: max(len(term) - _LONGEST_ENDING, _SHORTEST_STEM)]
    return any(terms.folded(other) != term for other in spellings.starting_with(db, start, most=3))
