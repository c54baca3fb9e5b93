"""Makes a query of the terms that set one document apart, to find what resembles it."""

from collections import Counter

from engram_core.model.plain import Document, Filters
from engram_core.search import lexical, words
from engram_core.store import index
from engram_core.store.connection import Connection
from engram_core.text import languages, terms

_MOST_COUNTED_TERMS = 200
_MOST_TERMS = 12
_COMMON = 1000  # a term in this many documents sets none apart


def sought_by(db: Connection, document: Document, filters: Filters, typed: str) -> words.Sought:
    """`filters` must leave out the document itself. Any `typed` words are searched for as well."""
    repeats = Counter(terms.of_text(document["text"]))
    telling = languages.without_function_words(terms.of_query(document["text"]))
    telling.sort(key=lambda term: -repeats[term])
    # A term that nothing else has is the rarest of all, and finds nothing.
    candidates = [term for term in telling[:_MOST_COUNTED_TERMS] if index.is_held(db, term, filters)]
    counts = {term: index.count_holding(db, term, _COMMON) for term in candidates}
    document_count = index.count_documents(db)

    def weight(term: str) -> float:
        return float(repeats[term] ** 0.5) * lexical.weight_of(counts[term], document_count)

    uncommon = [term for term in counts if counts[term] < _COMMON]
    chosen = sorted(uncommon or counts, key=weight, reverse=True)[:_MOST_TERMS]
    by_typed = words.sought_in(db, typed)
    together = lexical.rarest_terms(db, chosen) | by_typed.counts
    rarest_first = dict(sorted(together.items(), key=lambda item: item[1]))
    text = f"{typed} {document['text']}".strip()
    is_sampled = words.needs_sampling(db, rarest_first)
    return words.Sought(text, rarest_first, by_typed.forms, by_typed.in_steps, is_sampled)
