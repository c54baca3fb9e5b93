"""Ranks documents for a query: by words and perhaps by meaning, then a little by age and strength."""

from __future__ import annotations

from engram_core.search import lexical
from engram_core.store import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from engram_core.model.plain import Document, Filters, Match
    from engram_core.store.connection import Connection

    # Given a query, filters, a number and documents to include: the similarity of each of the nearest.
    Nearest = Callable[[str, Filters, int, list[int]], dict[int, float]]

WEIGHT_OF_MEANING = 0.4  # its share of the relevance; words have the rest

_SPARE_CANDIDATES = 100  # beyond those asked for, as age or meaning may lift them
_LEAST_SIMILARITY = 0.25  # a lower one makes no match by itself
_MOST_LOST_TO_AGE = 0.15
_HALF_LIFE = 90 * 86400  # the age at which half of that is lost
_MOST_LOST_TO_SESSION = 0.4  # by a turn, when nothing in its session matches well
_GAIN_PER_REPEAT = 0.02
_MOST_REPEATS = 5


def find(
    db: Connection,
    query: str,
    filters: Filters,
    most: int,
    now: float,
    nearest: Nearest | None = None,
    is_being_typed: bool = False,
) -> list[Match]:
    """Returns the best matches, best first. With an empty query, the newest that pass the filters."""
    if not query.strip():
        return [{"document": newest, "score": 0, "factors": {}} for newest in index.newest(db, filters, most)]

    candidates = most + _SPARE_CANDIDATES
    terms = lexical.rarest_terms(db, query, is_being_typed)
    word_scores = lexical.scores(db, terms, filters, candidates)
    similarities = nearest(query, filters, candidates, list(word_scores)) if nearest else {}
    only_similar = [n for n in similarities if similarities[n] >= _LEAST_SIMILARITY and n not in word_scores]
    if only_similar:
        word_scores.update(dict.fromkeys(only_similar, 0.0))
        word_scores.update(lexical.scores(db, terms, filters, len(only_similar), only_similar))

    matches = _score_all(db, word_scores, similarities, now)
    _weigh_by_session([match for match in matches if match["document"]["source"] == "conversation"])
    matches.sort(key=lambda match: (-match["score"], -match["document"]["time"]))
    return matches[:most]


def _score_all(
    db: Connection, word_scores: dict[int, float], similarities: dict[int, float], now: float
) -> list[Match]:
    """Words and meaning each count as a share of the best that any document has."""
    best_words = max(word_scores.values(), default=0) or 1
    best_meaning = max([*similarities.values(), _LEAST_SIMILARITY])
    matches: list[Match] = []
    for document in index.documents(db, word_scores):
        n = document["n"]
        factors = {"words": word_scores[n] / best_words}
        relevance = factors["words"]
        if n in similarities:
            factors["meaning"] = max(similarities[n], 0) / best_meaning
            relevance += WEIGHT_OF_MEANING * (factors["meaning"] - relevance)
        factors["age"] = _freshness(document, now)
        factors["strength"] = 1 + _GAIN_PER_REPEAT * min(document["strength"] - 1, _MOST_REPEATS)
        score = relevance * factors["age"] * factors["strength"]
        matches.append({"document": document, "score": score, "factors": factors})
    return matches


def _freshness(document: Document, now: float) -> float:
    if document["pinned"] or document["kind"] in ("preference", "conversation"):
        return 1.0
    age = max(now - document["time"], 0)
    remaining = float(0.5 ** (age / _HALF_LIFE))
    return 1 - _MOST_LOST_TO_AGE * (1 - remaining)


def _weigh_by_session(turns: list[Match]) -> None:
    """A turn of the session that is about the query is likelier meant than a stray match in another."""
    best_by_session: dict[str, float] = {}
    for turn in turns:
        session = turn["document"]["session"]
        best_by_session[session] = max(turn["score"], best_by_session.get(session, 0))
    best_of_all = max(best_by_session.values(), default=0) or 1
    for turn in turns:
        share_of_best = best_by_session[turn["document"]["session"]] / best_of_all
        turn["factors"]["session"] = 1 - _MOST_LOST_TO_SESSION * (1 - share_of_best)
        turn["score"] *= turn["factors"]["session"]


def term_scores(db: Connection, query: str, matches: list[Match]) -> list[dict[str, float]]:
    """Returns, for each match, what each term adds to its BM25 score."""
    numbers = [match["document"]["n"] for match in matches]
    by_term = lexical.by_term(db, lexical.rarest_terms(db, query), {"history": True}, numbers)
    explained = []
    for n in numbers:
        explained.append({term: scores[n] for term, scores in by_term.items() if n in scores})
    return explained
