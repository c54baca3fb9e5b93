"""Finds memories that say nearly the same as a text."""

from engram_core.model.plain import Document, Filters
from engram_core.store import index
from engram_core.store.connection import Connection
from engram_core.text import terms

_MOST_MATCHES = 3
_LEAST_OVERLAP = 0.6  # of two texts' stems, by Dice's coefficient
_LONGEST_COMPARED = 2000  # characters
_STEM_LENGTH = 5

# Candidates are found by the rarest of the text's terms.
_MOST_COUNTED_TERMS = 60
_COUNT_UP_TO = 2000  # documents
_MOST_SEARCHED_TERMS = 5
_MOST_CANDIDATES = 20


def near_matches(db: Connection, project: str, text: str) -> list[Document]:
    """Returns the few active memories that the project sees and that share most words with the text."""
    rarest = _rarest_terms(db, text)
    if not rarest:
        return []
    filters: Filters = {"project": project, "sources": "memory"}
    scores = index.best_matching(db, index.any_of(rarest), filters, _MOST_CANDIDATES)

    stems = _stems(text)
    candidates = index.documents(db, scores)
    matches = [memory for memory in candidates if _overlap_enough(stems, _stems(memory["text"]))]
    matches.sort(key=lambda memory: scores[memory["n"]], reverse=True)
    return matches[:_MOST_MATCHES]


def _rarest_terms(db: Connection, text: str) -> list[str]:
    counts = {}
    for term in terms.of_query(text)[:_MOST_COUNTED_TERMS]:
        count = index.count_holding(db, term, up_to=_COUNT_UP_TO)
        if count:
            counts[term] = count
    rarest_first = sorted(counts, key=lambda term: counts[term])
    return rarest_first[:_MOST_SEARCHED_TERMS]


def _stems(text: str) -> set[str]:
    """Returns rough stems, by which "deploys" and "deployment" count as one word."""
    return {term[:_STEM_LENGTH].removesuffix("s") for term in terms.of_query(text[:_LONGEST_COMPARED])}


def _overlap_enough(stems: set[str], other_stems: set[str]) -> bool:
    shared = stems & other_stems
    return 2 * len(shared) >= _LEAST_OVERLAP * (len(stems) + len(other_stems))
