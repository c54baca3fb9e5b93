"""Scores documents by a query's words: by its terms, by their other forms, and by what sessions did."""

from __future__ import annotations

from engram_core.search import lexical
from engram_core.store import index
from engram_core.text import languages, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from engram_core.model.plain import Filters
    from engram_core.store.connection import Connection

_WEIGHT_OF_STEPS = 0.4  # commands and errors are many, and say little of what a session was about
_WEIGHT_OF_OTHER_FORMS = 0.8
_MOST_WORDS = 20  # that are looked up among the steps, or in other forms
_COMMON_IN_STEPS = 500  # sessions
_MANY = 10_000  # documents; counting stops there
_MOST_SCORED_IN_FULL = 250_000  # documents
_IN_STEPS = "(steps)"  # how an explanation names that part of a score


class Sought:
    """A query, as the terms to search for."""

    def __init__(
        self,
        text: str,
        counts: dict[str, int],
        forms: dict[str, list[str]],
        in_steps: list[str],
        is_being_typed: bool = False,
    ) -> None:
        self.text = text
        self.counts = counts  # how many documents hold each term, the rarest first
        self.forms = forms  # the other forms of those terms that have any
        self.in_steps = in_steps  # the terms that some sessions' steps hold
        self.is_being_typed = is_being_typed

    def weights(self) -> dict[str, float]:
        """Returns roughly how telling each term is, for picking a passage."""
        weights = dict.fromkeys(self.in_steps, 1.0)
        for term, count in self.counts.items():
            weights[term] = count**-0.25
        for term, forms in self.forms.items():
            weights.update(dict.fromkeys(forms, weights.get(term, 1.0)))
        return weights


def sought_in(db: Connection, query: str, is_being_typed: bool = False) -> Sought:
    query_terms = terms.of_query(query)
    is_english = languages.is_english(terms.of_text(query))
    if not is_english:
        query_terms = languages.without_function_words(query_terms)
    counts = lexical.rarest_terms(db, query_terms, ends_mid_word=is_being_typed and query[-1:].isalnum())
    forms = _other_forms(db, languages.foreign_words(query, is_english), query_terms)
    return Sought(query, counts, forms, _held_by_steps(db, query_terms), is_being_typed)


def _other_forms(db: Connection, words: list[str], query_terms: list[str]) -> dict[str, list[str]]:
    if not words or not index.has_spellings(db):
        return {}
    from engram_core.search import other_forms

    sought_words = [word for word in words if terms.folded(word) in query_terms]
    forms = {terms.folded(word): other_forms.of_word(db, word) for word in sought_words[:_MOST_WORDS]}
    return {term: its_forms for term, its_forms in forms.items() if its_forms}


def _held_by_steps(db: Connection, query_terms: list[str]) -> list[str]:
    if not index.has_steps(db):
        return []
    counts = {term: index.count_in_steps(db, term, _COMMON_IN_STEPS) for term in query_terms[:_MOST_WORDS]}
    return [term for term, count in counts.items() if 0 < count < _COMMON_IN_STEPS]


def scores(
    db: Connection, sought: Sought, filters: Filters, most: int, among: Collection[int] | None = None
) -> dict[int, float]:
    """Returns the scores of the best documents by their numbers, best first."""
    totals = lexical.scores(db, sought.counts, filters, most, among, _may_sample(db, sought))
    further = _further_scores(db, sought, filters, most, among).values()
    if not further:
        return totals
    unscored = {n for part in further for n in part if n not in totals}
    if unscored:
        totals.update(lexical.scores(db, sought.counts, filters, len(unscored), unscored))
    for part in further:
        for n, score in part.items():
            totals[n] = totals.get(n, 0) + score
    best_first = sorted(totals, key=lambda n: (totals[n], n), reverse=True)
    return {n: totals[n] for n in best_first[:most]}


def _may_sample(db: Connection, sought: Sought) -> bool:
    """A session ranks by many turns of everyday words, which a sample misses. They are worth a wait."""
    if sought.is_being_typed or not index.has_turns(db):
        return True
    return index.highest_number(db) > _MOST_SCORED_IN_FULL


def explained(db: Connection, sought: Sought, numbers: list[int]) -> list[dict[str, float]]:
    """Returns, for each of the documents, what each term adds to its score."""
    filters: Filters = {"history": True}
    parts = lexical.by_term(db, sought.counts, filters, numbers)
    parts.update(_further_scores(db, sought, filters, len(numbers), numbers))
    return [{name: part[n] for name, part in parts.items() if n in part} for n in numbers]


def _further_scores(
    db: Connection, sought: Sought, filters: Filters, most: int, among: Collection[int] | None
) -> dict[str, dict[int, float]]:
    """Returns what is added to the scores of the terms themselves, by a name for each part."""
    parts = {}
    for term in sought.forms:
        parts[f"{term}~"] = _scores_of_forms(db, sought, term, filters, most, among)
    if sought.in_steps:
        by_steps = index.best_by_steps(db, index.any_of(sought.in_steps), filters, most, among)
        parts[_IN_STEPS] = {n: score * _WEIGHT_OF_STEPS for n, score in by_steps.items()}
    return parts


def _scores_of_forms(
    db: Connection, sought: Sought, term: str, filters: Filters, most: int, among: Collection[int] | None
) -> dict[int, float]:
    """Scores the documents that have the term only in other forms, as if all its forms were one word."""
    as_typed = index.any_of([term, f"{term}*"] if f"{term}*" in sought.counts else [term])
    counts = {form: index.count_holding(db, form, _MANY) for form in sought.forms[term]}
    count_of_all = sum(counts.values()) + sought.counts.get(term, 0)
    document_count = index.count_documents(db, up_to=index.NO_LIMIT)
    weight = _WEIGHT_OF_OTHER_FORMS * lexical.weight_of(min(count_of_all, document_count), document_count)

    best: dict[int, float] = {}
    for form, count in counts.items():
        correction = weight / lexical.fts5_weight_of(count, document_count)
        match = f"{index.phrase(form)} NOT {as_typed}"
        for n, score in index.best_matching(db, match, filters, most, among).items():
            best[n] = max(score * correction, best.get(n, 0))
    return best
