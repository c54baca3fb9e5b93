"""Memories that say nearly the same as a text."""

from engram_core.model.plain import Document
from engram_core.store import index
from engram_core.store.connection import Connection
from engram_core.text import terms

_NEAR = 0.6  # of two texts' words, by Dice's coefficient


def near_matches(db: Connection, project: str, text: str) -> list[Document]:
    def stems(of: str) -> set[str]:
        return {term[:5].removesuffix("s") for term in terms.of_query(of[:2000])}

    counts = {term: index.count(db, term, 2000) for term in terms.of_query(text)[:60]}
    rarest, own = sorted(filter(counts.get, counts), key=counts.__getitem__)[:5], stems(text)
    if not rarest:
        return []
    scores = index.best_matching(db, index.any_of(rarest), {"project": project, "sources": "memory"}, 20)
    found = [(each, stems(each["text"])) for each in index.documents(db, scores)]
    near = [each for each, theirs in found if 2 * len(own & theirs) >= _NEAR * (len(own) + len(theirs))]
    return sorted(near, key=lambda each: -scores[each["n"]])[:3]
