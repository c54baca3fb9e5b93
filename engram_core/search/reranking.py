"""Has a cross-encoder read the best few matches together with the question, and corrects their scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from math import exp
from typing import TYPE_CHECKING

from engram_core.data_folder import DataFolder
from engram_core.model.plain import Filters, Match
from engram_core.search import by_session, models
from engram_core.search.words import Sought
from engram_core.settings import Settings
from engram_core.text import languages, passages, terms

if TYPE_CHECKING:
    from engram_core.search.find import Rerank

    # Given a question and a passage: the log-odds that the passage answers it.
    Score = Callable[[str, str], float]

ENGLISH_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"

# These bound the time of a search, which grows with the text that is read.
_LONGEST_QUESTION = 300  # characters
_LONGEST_PASSAGE = 600
_MOST_PASSAGES = 30
_MOST_CHARACTERS = 12_000

_WEIGHT = 0.05  # of the log-odds. Alone, the model ranks worse than words and meaning do.
_NO_ANSWER = -5.0  # lower log-odds count as this, since they tell passages apart no further


def model_of(settings: Settings) -> models.Model | None:
    """Returns the reranker that the settings ask for. "auto" adds none to a model of the user's choice."""
    name = settings.semantic_reranker
    if name == "auto":
        name = ENGLISH_MODEL if settings.semantic_model == Settings.semantic_model else "off"
    if not settings.semantic or name == "off":
        return None
    return models.Model(name, "semantic_reranker")


def suits(model: models.Model, query: str) -> bool:
    """The English model gets only what is plainly an English sentence, which a few keywords are not."""
    if not query.strip() or len(query) > _LONGEST_QUESTION:
        return False
    return model.name != ENGLISH_MODEL or languages.is_english(terms.of_text(query))


def reranker(folder: DataFolder, model: models.Model) -> Rerank:
    """Returns the function for one search. It never downloads, and raises Unavailable without the model."""
    score = cache(_load(folder.path, model))  # a search may come back with more candidates

    def rerank(sought: Sought, candidates: list[Match], filters: Filters) -> None:
        chosen = _passages_to_read(sought, candidates, filters)
        foreign = {n for n in chosen if model.name == ENGLISH_MODEL and _is_foreign(chosen[n])}
        log_odds = {n: max(score(sought.text, chosen[n]), _NO_ANSWER) for n in chosen if n not in foreign}
        if not log_odds:
            return
        best = max(log_odds.values())
        factors = {n: exp(_WEIGHT * (log_odds[n] - best)) for n in log_odds}
        factors.update(dict.fromkeys(foreign, 1.0))  # what the model cannot read, it must not lower
        of_unread = min(factors.values())
        for match in candidates:
            match["factors"]["rerank"] = factors.get(match["document"]["n"], of_unread)
            match["score"] *= match["factors"]["rerank"]

    return rerank


def _passages_to_read(sought: Sought, candidates: list[Match], filters: Filters) -> dict[int, str]:
    """Returns the passage of each of the best documents, by its number."""
    weights = sought.weights()
    chosen = {}
    characters = 0
    for match in _most_promising(candidates, filters):
        passage = passages.best([match["document"]["text"]], weights, _LONGEST_PASSAGE)
        chosen[match["document"]["n"]] = passage
        characters += len(sought.text) + len(passage)
        if len(chosen) == _MOST_PASSAGES or characters >= _MOST_CHARACTERS:
            break
    return chosen


def _most_promising(candidates: list[Match], filters: Filters) -> Iterator[Match]:
    """Yields the hits as they stand. One that stands for a whole session is followed by its runner-up."""
    copies: list[Match] = [{**match, "factors": {}} for match in candidates]  # arranging changes them
    hits = _best_first(by_session.arranged(copies, filters))
    listed = {hit["document"]["n"] for hit in hits}
    runners_up: dict[str, Match] = {}
    for match in _best_first(candidates):
        if match["document"]["n"] not in listed:
            runners_up.setdefault(match["document"]["session"], match)
    for hit in hits:
        yield hit
        session = hit["document"]["session"]
        if by_session.is_account(hit["document"]) and session in runners_up:
            yield runners_up[session]


def _best_first(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: -match["score"])


def _is_foreign(passage: str) -> bool:
    """A terse note has no function words, and is taken for English unless its letters say otherwise."""
    passage_terms = terms.of_text(passage)
    if languages.is_english(passage_terms):
        return False
    has_other_letters = any(char.isalpha() and not char.isascii() for char in passage)
    return has_other_letters or languages.has_other_function_words(passage_terms)


@cache
def _load(data_path: str, model: models.Model) -> Score:
    """Loads the model once a process. It takes the data folder's path, which can be a key of the cache."""
    with models.loading(DataFolder(data_path), model) as files:
        from engram_core.search.inference import Transformer

        score = Transformer(files.weights, files.vocabulary).score
        score("a first", "try")  # a model of the wrong kind may load, and fail only when it runs
    return score
