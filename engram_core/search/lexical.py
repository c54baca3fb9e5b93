"""BM25 at a bounded cost, however long the query and however common its words."""

from __future__ import annotations

from engram_core.store import index
from engram_core.text import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from engram_core.model.plain import Filters
    from engram_core.store.connection import Connection

_MOST_WEIGHED = 200
_MOST_TERMS = 12
_MOST_COMMON_TERMS = 4
_COMMON = 4000  # documents; counting stops here
_SCORED_IN_FULL = 8000  # matches
_SAMPLED = 400
_SHORTEST_PREFIX = 4
_WIDESPREAD = 5  # a term in more than one of this many documents


def rarest_terms(db: Connection, query: str, is_being_typed: bool = False) -> dict[str, int]:
    """With the number of documents that hold each, rarest first. An unknown word may start a known one."""
    wanted = terms.of_query(query)[:_MOST_WEIGHED]
    # Among many terms the rarest stand out early.
    counts = {term: index.count(db, term, _COMMON // (1 + len(wanted) // 20)) for term in wanted}
    for term in wanted if len(wanted) <= _MOST_TERMS else ():
        is_unfinished = is_being_typed and term == wanted[-1] and query[-1:].isalnum() and len(term) > 1
        if is_unfinished or (not counts[term] and len(term) >= _SHORTEST_PREFIX):
            counts[term + "*"] = index.count(db, term + "*", _COMMON)
    known = sorted(filter(counts.get, counts), key=lambda term: (counts[term], -len(term)))[:_MOST_TERMS]
    if len(wanted) >= 20:
        counts = {term: index.count(db, term, _COMMON) for term in known}
    common = [term for term in known if counts[term] == _COMMON]
    return {term: counts[term] for term in known if term not in common[_MOST_COMMON_TERMS:]}


def scores(
    db: Connection, counts: dict[str, int], filters: Filters, most: int, among: Collection[int] | None = None
) -> dict[int, float]:
    """BM25 by document, best first."""
    if not counts:
        return {}
    if among is None and (sum(counts.values()) > _SCORED_IN_FULL or _COMMON in counts.values()):
        among = _likely(db, counts, filters, max(most, _SAMPLED))
    if not _corrections(db, counts):
        return index.best_matching(db, index.any_of(counts), filters, most, among)
    sums: dict[int, float] = {}
    for scored in by_term(db, counts, filters, among).values():
        for n, score in scored.items():
            sums[n] = sums.get(n, 0) + score
    return {n: sums[n] for n in sorted(sums, key=lambda n: (-sums[n], -n))[:most]}


def by_term(
    db: Connection, counts: dict[str, int], filters: Filters, among: Collection[int] | None
) -> dict[str, dict[int, float]]:
    """What each term adds to each document's BM25."""
    factors = _corrections(db, counts)
    found = {term: index.best_matching(db, index.phrase(term), filters, -1, among) for term in counts}
    return {term: {n: s * factors.get(term, 1) for n, s in each.items()} for term, each in found.items()}


def _corrections(db: Connection, counts: dict[str, int]) -> dict[str, float]:
    """FTS5 gives no weight to a term that half of the documents hold, which in a small store is any topic.

    These factors turn its ln(odds) into ln(1 + odds). Where all terms are rare, the two hardly differ.
    """
    commonest = max(counts.values(), default=0)
    if commonest == _COMMON or (total := index.size(db, _WIDESPREAD * commonest)) == _WIDESPREAD * commonest:
        return {}
    from math import log

    odds = {term: (total - count + 0.5) / (count + 0.5) for term, count in counts.items()}
    return {term: log(1 + each) / (log(each) if each > 1 else 1e-6) for term, each in odds.items()}


def _likely(db: Connection, counts: dict[str, int], filters: Filters, most: int) -> set[int]:
    """Where there are too many matches to score: the best by the rare terms, and the newest by the rest."""
    rare, matches = [], 0
    for term, count in counts.items():
        matches += count
        if matches < _COMMON:
            rare.append(term)
    found = set(index.best_matching(db, index.any_of(rare), filters, most) if rare else ())
    found.update(index.timeless(db, most))
    # All of the terms, then the rarest of them in ever smaller groups, then any.
    phrases = list(map(index.phrase, counts))
    for size in sorted({len(phrases), min(len(phrases), 3), 2} - {1}, reverse=True):
        found.update(index.newest_matching(db, " AND ".join(phrases[:size]), filters, most))
    if len(phrases) > 2:
        pair = f"({' OR '.join(phrases[::2])}) AND ({' OR '.join(phrases[1::2])})"
        found.update(index.newest_matching(db, pair, filters, most))
    return found.union(index.newest_matching(db, index.any_of(counts), filters, most))
