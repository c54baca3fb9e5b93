"""Picks the few memories that a prompt is clearly about. A wrong one costs more than a missed one.

Hooks import this.
"""

from __future__ import annotations

from engram_core.store import index
from engram_core.text import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Document, Filters
    from engram_core.store.connection import Connection

_MOST_READ = 2000  # characters of a prompt or a memory
_MOST_COUNTED_TERMS = 40
_MOST_COMPARED_TERMS = 10
_RARE = 3  # a term in so few documents is enough by itself
_COMMON = 400  # a term in this many documents points to none of them
_MOST_MATCHES = 1000
_MOST_CANDIDATES = 8
_FEWEST_SHARED_TERMS = 2
_LEAST_OVERLAP = 0.5  # of the terms of the prompt or of the memory, whichever has fewer

# Nearly any request to a coding agent has these.
_EVERYDAY_WORDS = (
    "add bug change check code continue create done file files fix get go good help let like look make need"
    " new next now ok okay one please run see show sure tell test tests thank thanks thing think try update"
    " use used uses using want way work works write yes"
    " branch commit commits draft error errors execute main merge open plan pr prs push review"
)
_IGNORED_TERMS = terms.STOP_WORDS.union(_EVERYDAY_WORDS.split())


def memory_ids(db: Connection, project: str, project_name: str, session: str, prompt: str) -> list[str]:
    """Returns the memories of other sessions that the prompt is about, best first."""
    ignored = _IGNORED_TERMS.union(terms.of_text(project_name))
    return [
        memory["id"]
        for memory in _relevant_memories(db, project, prompt, ignored)
        if memory["session"] != session
    ]


def _relevant_memories(db: Connection, project: str, prompt: str, ignored: frozenset[str]) -> list[Document]:
    """Returns the memories that share enough of the prompt's terms, best first."""
    prompt_terms = _topic_terms(prompt, ignored)
    counts = _rarest_counts(db, prompt_terms)
    rare_terms = _rare_terms(counts)
    if not rare_terms:
        return []
    filters: Filters = {"project": project, "sources": "memory"}
    scores = index.best_matching(db, index.any_of(rare_terms), filters, _MOST_CANDIDATES)
    holders_of_each_term = [index.saying(db, term, among=scores) for term in counts]

    # One shared term is enough only if it is all that the prompt says, and hardly any document holds it.
    one_term_is_enough = len(prompt_terms) == 1 and sum(counts.values()) <= _RARE
    relevant = []
    for memory in index.documents(db, scores):
        shared_count = sum(memory["n"] in holders for holders in holders_of_each_term)
        if (one_term_is_enough and shared_count) or _shares_enough(shared_count, prompt_terms, memory):
            relevant.append(memory)
    return sorted(relevant, key=lambda memory: scores[memory["n"]], reverse=True)


def _topic_terms(text: str, ignored: frozenset[str]) -> list[str]:
    """Returns the terms that say what a text is about. Addresses, /commands and folders do not."""
    words = [word for word in text[:_MOST_READ].split() if "://" not in word and not _is_command(word)]
    without_folders = [word.rpartition("/")[2] if word.count("/") > 1 else word for word in words]
    with_whole_names = " ".join(without_folders).replace("_", "").lower()  # findSession is not find, session
    return [
        term
        for term in terms.of_query(with_whole_names)
        if term not in ignored and len(term) > 1 and not term.isdecimal() and "." not in term
    ]


def _is_command(word: str) -> bool:
    return word.rfind("/") == 0


def _rarest_counts(db: Connection, prompt_terms: list[str]) -> dict[str, int]:
    """Returns the rarest terms that any document holds, rarest first, with how many documents do."""
    counts = {}
    for term in prompt_terms[:_MOST_COUNTED_TERMS]:
        count = index.count_holding(db, term, up_to=_COMMON)
        if count:
            counts[term] = count
    rarest_first = sorted(counts, key=lambda term: counts[term])
    return {term: counts[term] for term in rarest_first[:_MOST_COMPARED_TERMS]}


def _rare_terms(counts: dict[str, int]) -> list[str]:
    """Returns the terms to search for: none that is common, and not so many that scoring takes long."""
    rare_terms = []
    match_count = 0
    for term, count in counts.items():
        match_count += count
        if count >= _COMMON or match_count > _MOST_MATCHES:
            break
        rare_terms.append(term)
    return rare_terms


def _shares_enough(shared_count: int, prompt_terms: list[str], memory: Document) -> bool:
    if shared_count < _FEWEST_SHARED_TERMS:
        return False
    memory_terms = _topic_terms(memory["text"], _IGNORED_TERMS)
    most_possible = min(len(prompt_terms), len(memory_terms), _MOST_COMPARED_TERMS)
    return shared_count >= _LEAST_OVERLAP * most_possible
