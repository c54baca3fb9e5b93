"""Writes an entry's terms to the FTS5 tables."""

import re
from functools import lru_cache

from engram_core.store import index, spellings
from engram_core.store.connection import Connection
from engram_core.store.index_entries import Entry
from engram_core.text import languages, terms

TERM_TABLES = ("search", "step_search", "spellings")  # in each, a row has its document's number

_INSERT = "INSERT INTO search (rowid, words, labels, answered, context, text) VALUES (?, ?, ?, ?, ?, ?)"
_INSERT_STEPS = "INSERT INTO step_search (rowid, words, excerpts, steps) VALUES (?, ?, ?, ?)"
_LETTER_BEYOND_ASCII = re.compile(r"[^\x00-\x7f\W]")
_AROUND_WORDS = "\"'`*()[]{},.:;?!"
_REMEMBERED_WORDS = 100_000
_REMEMBERED_TEXTS = 16  # a turn comes again with each of its neighbours


class TermWriter:
    """Remembers how it has split words, as most come again and again. It lasts for one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._tokens_of_chunk = lru_cache(_REMEMBERED_WORDS)(self._split_chunk)
        self._tokens_of_word = lru_cache(_REMEMBERED_WORDS)(_tokens_of)
        self._tokens = lru_cache(_REMEMBERED_TEXTS)(self._split)

    def insert(self, n: int, entry: Entry) -> None:
        text = "\n".join([entry.text, *entry.excerpts])
        words = self._tokens(text)
        labels = " ".join([entry.labels, *entry.tags, *entry.files])
        answered = self._tokens(entry.answered)
        context = " ".join(map(self._tokens, entry.context))
        self._db.execute(_INSERT, (n, words, self._tokens(labels), answered, context, entry.text))

        if entry.excerpts or entry.steps:
            steps = "\n".join(entry.steps)
            self._db.execute(_INSERT_STEPS, (n, self._tokens(steps), "\n".join(entry.excerpts), steps))

        words_around = f"{answered} {context}" if entry.kind == "conversation" else ""
        self._insert_spellings(n, text, _is_english(words, words_around))

    def _insert_spellings(self, n: int, text: str, is_english: bool) -> None:
        if is_english and (text.isascii() or not _LETTER_BEYOND_ASCII.search(text)):
            return
        words = languages.foreign_words(text, is_english)
        if words:
            spellings.insert(self._db, n, [(key, word) for word in words for key in _keys_of(word)])

    def _split(self, text: str) -> str:
        return " ".join(map(self._tokens_of_chunk, text.split()))

    def _split_chunk(self, chunk: str) -> str:
        """Splits what stands between two spaces."""
        return self._tokens_of_word(chunk.strip(_AROUND_WORDS))


def _tokens_of(word: str) -> str:
    return index.tokens(terms.of_text(word))


def _is_english(words: str, words_around: str) -> bool:
    """A turn that is too short to tell is in the language of those around it."""
    own_terms = words.split()
    if languages.is_english(own_terms):
        return True
    return not languages.has_other_function_words(own_terms) and languages.is_english(words_around.split())


def _keys_of(word: str) -> frozenset[str]:
    """Returns what the word is filed under. An Arabic word's forms do not start alike, but their stems do."""
    if not languages.is_arabic(word):
        return frozenset([terms.folded(word)])
    from engram_core.text import stems  # slow to import

    return stems.stems_of(word, "arabic")
