"""Judges a gap whose original text is at hand, when only hashes are left of the forgotten words.

Releases up to 0.7.0 cut more than a memory's own words: commonplace phrases in any session, and any text that
shared 12 characters with a phrase and ran up to "…", or on from "[…]". A *piece* is what one gap replaced.
"""

import re
from _blake2 import blake2b  # `hashlib` is slow to import
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from engram_core.model import own_words
from engram_core.model.own_words import ELLIPSIS, GAP, OMISSION, SHORTEST_PART, letters_of
from engram_core.text.regexes import regex
from engram_core.text.strings import comparable, fingerprint, one_line

EDGE = "edge:"  # starts an entry of a forgotten memory's evidence
_EDGE_DIGITS = 6  # enough to rule a text out, and far too few to tell what the words were
_LONGEST_USUAL_PHRASE = 400  # in bytes; a digest writes none longer
_ENDINGS = [ending.encode() for ending in ("", ".", "...", ELLIPSIS)]  # a phrase is cut without its own
_TOKEN = regex(rf"{own_words.WORD}|\S")


@dataclass(frozen=True)
class Traces:
    """What a store still knows of all the words that were forgotten."""

    hashes: frozenset[str]  # `words:` evidence
    edges: frozenset[str]
    sources: frozenset[str]  # the ids of the sessions that forgotten memories were drawn from
    without_edges: int  # how many forgotten memories have phrases whose edges are unknown
    is_complete: bool  # there are forgotten memories, and each of their phrases has left a hash or edges
    unhashed: tuple[str, ...] = ()  # the ids of those with a phrase that has left neither
    cleared: frozenset[str] = frozenset()  # pieces that are shown to be no cut of theirs; see `blame`

    def has_edge_in(self, text: str) -> bool:
        """Whether the text seems to hold the start or the end of a forgotten phrase."""
        if not self.edges:
            return False
        letters = letters_of(text)
        return any(edge(letters[at : at + SHORTEST_PART]) in self.edges for at in range(len(letters)))


def edges_of(phrases: Iterable[str]) -> list[str]:
    """Returns short hashes of each phrase's start and end, by which an excerpt of it can be ruled out."""
    edges = set()
    for phrase in phrases:
        letters = own_words.letters_of_phrase(phrase)
        edges.add(edge(letters[:SHORTEST_PART]))
        edges.add(edge(letters[-SHORTEST_PART:]))
    return sorted(edges)


def edge(letters: str) -> str:
    return EDGE + fingerprint(letters)[:_EDGE_DIGITS]


def pieces_cut(original: str, with_gaps: str) -> list[str] | None:
    """Returns what each gap replaced. Returns None unless the two texts line up in exactly one way."""
    first, *others = with_gaps.split(GAP)
    if not others or not original.startswith(first) or not original.endswith(others[-1]):
        return None
    end = len(original) - len(others[-1])
    position = len(first)
    pieces = []
    for between in others[:-1]:
        found = original.find(between, position + 1, end)
        if found < 0:
            return None
        pieces.append(original[position:found])
        position = found + len(between)
    if position >= end:
        return None
    pieces.append(original[position:end])
    for piece, between in zip(pieces[1:], others[:-1], strict=True):
        if between in (between + piece)[1:-1]:
            return None  # the gap before it could as well reach further
    return pieces


def refilled(original: str, with_gaps: str, is_wrong: Callable[[str], bool]) -> str:
    """Returns the text with each piece put back that `is_wrong` says should not have been cut."""
    pieces = pieces_cut(original, with_gaps)
    if pieces is None:
        return with_gaps
    first, *others = with_gaps.split(GAP)
    parts = [first]
    for piece, following in zip(pieces, others, strict=True):
        parts.append(piece if GAP not in piece and is_wrong(piece) else GAP)
        parts.append(following)
    return "".join(parts)


def is_open_ended(piece: str) -> bool:
    """Whether a piece touches a place where its text was shortened. Any other was a whole phrase."""
    return piece.endswith((ELLIPSIS, OMISSION)) or piece.startswith(OMISSION)


def without_marks(piece: str) -> str:
    return piece.removeprefix(OMISSION).removesuffix(OMISSION).removesuffix(ELLIPSIS).strip()


def is_shown_wrong(piece: str, traces: Traces, in_source: bool) -> bool:
    """Whether the piece alone shows that the rule of `own_words` would have left it."""
    words = without_marks(piece)
    if is_open_ended(piece) and own_words.is_telling_part(words):
        is_ruled_out = traces.is_complete and not traces.without_edges and not traces.has_edge_in(words)
        return is_ruled_out and not holds_phrase(words, traces, in_source)
    if in_source:
        return False
    if is_open_ended(piece):
        return not holds_phrase(words, traces, in_source)
    return not own_words.is_telling(words)


def holds_phrase(text: str, traces: Traces, in_source: bool) -> bool:
    """Whether the text holds a whole forgotten phrase that is to be cut there."""
    return any(in_source or own_words.is_telling(phrase) for phrase in phrases_in(text, traces.hashes))


def is_shown_wrong_by(full_texts: Iterable[str], piece: str, traces: Traces, in_source: bool) -> bool:
    """Whether the texts that an excerpt was made from show that a piece of it is no part of a phrase."""
    words = without_marks(piece)
    if not (traces.is_complete or piece in traces.cleared) or traces.has_edge_in(words):
        return False
    if in_source and not own_words.is_telling_part(words):
        return False
    letters = comparable(words).encode()
    is_found = False
    for text in full_texts:
        tokens = _Tokens(text)
        for match in re.finditer(re.escape(letters), tokens.letters):
            is_found = True
            if tokens.has_phrase_over(match.start(), match.end(), traces.hashes):
                return False
            # Where the full text breaks off too, it does not show how the words go on.
            if tokens.breaks_off_at(*match.span()) and not is_shown_wrong(piece, traces, in_source):
                return False
    return is_found


def phrases_in(text: str, hashes: Collection[str]) -> set[str]:
    """Returns the phrases of a usual length in the text that have one of these hashes."""
    tokens = _Tokens(text)
    found = set()
    for first in range(len(tokens.ends)):
        up_to = tokens.starts[first] + _LONGEST_USUAL_PHRASE
        for last in tokens.phrase_ends(first, hashes, after=0, up_to=up_to):
            found.add(tokens.text_of(first, last))
    return found


class _Tokens:
    """A text's words and signs, joined into the bytes that `words_evidence` hashes."""

    def __init__(self, text: str) -> None:
        self._line = one_line(text).replace("&lt;", "<")
        self._matches = list(_TOKEN.finditer(self._line))
        encoded = [match[0].casefold().encode() for match in self._matches]
        self.letters = b"".join(encoded)
        self.ends = list(accumulate(len(token) for token in encoded))
        self.starts = [0, *self.ends[:-1]]

    def text_of(self, first: int, last: int) -> str:
        return self._line[self._matches[first].start() : self._matches[last].end()]

    def breaks_off_at(self, start: int, end: int) -> bool:
        marks = (ELLIPSIS.encode(), OMISSION.encode())
        return self.letters.startswith(marks, end) or self.letters.endswith(marks, 0, start)

    def has_phrase_over(self, start: int, end: int, hashes: Collection[str]) -> bool:
        """Whether a phrase overlaps these bytes: one that starts or ends in them, or a usual one around."""
        for first, token_start in enumerate(self.starts):
            if token_start >= end:
                break
            if self.ends[first] > start:
                up_to = len(self.letters)
            else:
                up_to = max(end, token_start + _LONGEST_USUAL_PHRASE)
            if list(self.phrase_ends(first, hashes, after=start, up_to=up_to)):
                return True
        return False

    def phrase_ends(self, first: int, hashes: Collection[str], after: int, up_to: int) -> Iterator[int]:
        """Yields the last token of each phrase that starts with `first`, and ends between two offsets."""
        running = blake2b(digest_size=8)
        hashed_up_to = self.starts[first]
        for last in range(max(first, bisect_right(self.ends, after)), bisect_right(self.ends, up_to)):
            running.update(self.letters[hashed_up_to : self.ends[last]])
            hashed_up_to = self.ends[last]
            for ending in _ENDINGS:
                whole = running.copy()
                whole.update(ending)
                if f"words:{whole.hexdigest()}" in hashes:
                    yield last
