"""Finds forgotten phrases in text that is read after the forget, when only their seals are left.

A *seal* is a phrase's extent, length and hash. It shows where the phrase stands whole, and not what it was.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from engram_core.model import gaps
from engram_core.model.own_words import SHORTEST_PART, WORD, letters_of, letters_of_phrase
from engram_core.model.phrases import Extent, Phrases
from engram_core.text.regexes import regex
from engram_core.text.strings import fingerprint

_ENTRY = regex(r"seal:([012]):([1-9]\d{0,8}):(edge:\w+):(\w+)")
_TOKEN = regex(rf"{WORD}|\S")


class Seal(NamedTuple):
    extent: Extent
    length: int  # in letters
    start: str  # the edge of its start
    hash: str

    @property
    def entry(self) -> str:
        """Returns it as an entry of a forgotten memory's evidence."""
        return f"seal:{self.extent.value}:{self.length}:{self.start}:{self.hash}"


def hash_of(phrase: str) -> str:
    return fingerprint(_letters(phrase))


def entries_for(phrases: Phrases) -> list[str]:
    entries = set()
    for phrase, extent in phrases.items():
        letters = _letters(phrase)
        seal = Seal(extent, len(letters), gaps.edge(letters[:SHORTEST_PART]), hash_of(phrase))
        entries.add(seal.entry)
    return sorted(entries)


def among(entries: Iterable[str]) -> list[Seal]:
    matches = [_ENTRY.fullmatch(entry) for entry in entries]
    return [Seal(Extent(int(match[1])), int(match[2]), match[3], match[4]) for match in matches if match]


def _letters(phrase: str) -> str:
    return letters_of_phrase(phrase.replace("&lt;", "<"))  # a digest reads its turns with escapes


class Finder:
    def __init__(self, seals: Iterable[Seal]) -> None:
        self._hashes = set()
        self._short_lengths = set()
        self._lengths_by_start: dict[str, set[int]] = {}
        for seal in seals:
            self._hashes.add(seal.hash)
            if seal.length < SHORTEST_PART:
                self._short_lengths.add(seal.length)
            else:
                self._lengths_by_start.setdefault(seal.start, set()).add(seal.length)

    def phrases_in(self, text: str) -> set[str]:
        """Returns the sealed phrases that the text holds, as it spells them."""
        if not self._hashes:
            return set()
        tokens = list(_TOKEN.finditer(text))
        letters_by_token = [letters_of(token[0]) for token in tokens]
        letters = "".join(letters_by_token)
        offsets = list(accumulate(map(len, letters_by_token), initial=0))
        tokens_by_end = dict(zip(offsets[1:], tokens, strict=True))

        found = set()
        for start, first in zip(offsets, tokens, strict=False):
            for length in self._lengths_at(letters, start):
                last = tokens_by_end.get(start + length)
                if last and fingerprint(letters[start : start + length]) in self._hashes:
                    found.add(text[first.start() : last.end()])
        return found

    def _lengths_at(self, letters: str, start: int) -> Iterator[int]:
        """Yields the lengths of the phrases that may start there."""
        yield from self._short_lengths
        if self._lengths_by_start:
            yield from self._lengths_by_start.get(gaps.edge(letters[start : start + SHORTEST_PART]), ())
