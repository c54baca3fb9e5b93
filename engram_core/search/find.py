"""A query to its hits: relevance by words and perhaps by meaning, then a little for age and strength."""

from __future__ import annotations

from engram_core import limits
from engram_core.errors import EngramError
from engram_core.search import lexical
from engram_core.store import index
from engram_core.text import moments
from engram_core.text.strings import storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from engram_core.model.plain import Document, Filters, Hit
    from engram_core.store.connection import Connection

    # Given a query, filters, a number and documents to include: the similarity of each of the nearest.
    Nearest = Callable[[str, Filters, int, list[int]], dict[int, float]]

KINDS = (
    "preference", "decision", "fact", "bugfix", "discovery", "reference",
    "handoff", "session", "pattern", "conversation",
)  # fmt: skip
PLACES = {"memories": "memory handoff session pattern", "conversation": "conversation"}
HITS, MOST_HITS = 10, 1000

_SPARE = 100  # further candidates, which age or meaning may lift
MEANING = 0.4  # its share of the relevance
_RELATED = 0.25  # a lower similarity makes no hit by itself
_AGEING, _HALF_LIFE = 0.15, 90 * 86400  # the most that age costs, and when half of that is reached
_SESSION = 0.4  # the most that a turn loses where nothing else of its session matches well
_FOR_EACH_REPEAT, _MOST_REPEATS = 0.02, 5


def filters_for(project: str | None, given: Mapping[str, str | None], history: bool = False) -> Filters:
    """From `in`, `kind`, `tag`, `file`, `agent`, `since` and `until`, as a person types them."""
    typed = {name: storable(value).strip() for name, value in given.items() if value}
    kinds = typed.get("kind", "").replace(",", " ").lower().split()
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise EngramError(f"there is no kind {unknown[0][:40]}; give one of {', '.join(KINDS)}")
    return {
        "project": project,
        "sources": PLACES.get(typed.get("in", "")),
        "kinds": " ".join(kinds) or None,
        "tag": typed.get("tag", "").removeprefix("#").casefold() or None,
        "file": typed.get("file", "").removeprefix("./").strip("/") or None,
        "agent": typed.get("agent", "").lower() or None,
        "since": moments.span_of(typed["since"])[0] if "since" in typed else None,
        "until": moments.span_of(typed["until"])[1] if "until" in typed else None,
        "history": history,
    }


def find(
    db: Connection,
    query: str,
    filters: Filters,
    most: int,
    now: float,
    nearest: Nearest | None = None,
    is_being_typed: bool = False,
) -> list[Hit]:
    """Best first. With no query at all, the newest that pass the filters."""
    limits.check("the query", query, limits.QUERY)
    if not query.strip():
        return [{"document": each, "score": 0, "factors": {}} for each in index.newest(db, filters, most)]
    counts = lexical.rarest_terms(db, query, is_being_typed)
    bm25 = lexical.scores(db, counts, filters, most + _SPARE)
    similar = nearest(query, filters, most + _SPARE, list(bm25)) if nearest else {}
    if only_similar := [n for n, value in similar.items() if value >= _RELATED and n not in bm25]:
        also = lexical.scores(db, counts, filters, len(only_similar), only_similar)
        bm25 |= dict.fromkeys(only_similar, 0.0) | also
    best, closest = max(bm25.values(), default=0) or 1, max([*similar.values(), _RELATED])

    hits: list[Hit] = []
    for document in index.documents(db, bm25):
        factors = {"words": bm25[document["n"]] / best}
        relevance = factors["words"]
        if document["n"] in similar:
            factors["meaning"] = max(similar[document["n"]], 0) / closest
            relevance += MEANING * (factors["meaning"] - relevance)
        factors["age"] = _freshness(document, now)
        factors["strength"] = 1 + _FOR_EACH_REPEAT * min(document["strength"] - 1, _MOST_REPEATS)
        score = relevance * factors["age"] * factors["strength"]
        hits.append({"document": document, "score": score, "factors": factors})
    _weigh_by_session([hit for hit in hits if hit["document"]["source"] == "conversation"])
    return sorted(hits, key=lambda hit: (-hit["score"], -hit["document"]["time"]))[:most]


def _weigh_by_session(turns: list[Hit]) -> None:
    """A turn of the session that is about the query is likelier meant than a stray match in another."""
    turns.sort(key=lambda hit: hit["score"])
    best = {hit["document"]["session"]: hit["score"] for hit in turns}
    top = max(best.values(), default=0) or 1
    for hit in turns:
        hit["factors"]["session"] = 1 - _SESSION * (1 - best[hit["document"]["session"]] / top)
        hit["score"] *= hit["factors"]["session"]


def _freshness(document: Document, now: float) -> float:
    is_timeless = document["pinned"] or document["kind"] in ("preference", "conversation")
    age = 0 if is_timeless else max(now - document["time"], 0)
    return 1 - _AGEING * (1 - float(0.5 ** (age / _HALF_LIFE)))


def term_scores(db: Connection, query: str, hits: list[Hit]) -> list[dict[str, float]]:
    """For each hit, what each term adds to its BM25."""
    numbers = [hit["document"]["n"] for hit in hits]
    by_term = lexical.by_term(db, lexical.rarest_terms(db, query), {"history": True}, numbers)
    return [{term: scored[n] for term, scored in by_term.items() if n in scored} for n in numbers]
