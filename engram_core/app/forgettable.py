"""Finds what the user may mean by a few words, before they choose what to forget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from engram_core import limits
from engram_core.app import search
from engram_core.app.core import Core
from engram_core.errors import Invalid
from engram_core.model.memory import MemoryKind
from engram_core.model.plain import Place
from engram_core.model.thread import Thread
from engram_core.model.work_request import WorkRequest
from engram_core.store import identity, projects, requests, threads
from engram_core.store.request_tallies import request_tallies
from engram_core.text import gist, terms

_MOST_MEMORIES = 8
_MOST_OF_EACH_OTHER_KIND = 3

# These frame a memory of any subject, as in "the thing about how I always use tabs".
_FRAMING_WORD_LIST = (
    "always forget like likes make makes memories memory need needs never please prefer preference prefers"
    " remember rule run runs say stuff tell thing things use used user uses using want wants"
)
_SAY_NOTHING = terms.STOP_WORDS.union(_FRAMING_WORD_LIST.split())


@dataclass(frozen=True)
class Forgettable:
    id: str
    kind: str  # a memory's, or handoff, thread or request
    text: str


def matching(core: Core, place: Place, words: str) -> list[Forgettable]:
    """Returns the project's and the global matches, with those that were replaced. It changes nothing."""
    if not words.strip():
        raise Invalid("there are no words to look for", "say what to forget")
    limits.check("the query", words, limits.QUERY)
    words = _subject_of(words)
    found = _searched(core, place, words, get_args(MemoryKind), _MOST_MEMORIES)
    project = identity.find(core.db, place)
    if project not in projects.hidden(core.db):
        its_threads = threads.of_project(core.db, project)
        found += _sharing_words([Forgettable(row.id, "thread", row.text) for row in its_threads], words)
        tallies = request_tallies(core.db, project)
        found += _sharing_words([Forgettable(row["id"], "request", row["text"]) for row in tallies], words)
        found += _sharing_words(_retracted(core, project), words)
    return found + _searched(core, place, words, ("handoff",), _MOST_OF_EACH_OTHER_KIND)


def _subject_of(words: str) -> str:
    """Leaves out the words that say nothing of the subject, unless there are no others."""
    telling = [word for word in words.split() if not _SAY_NOTHING.issuperset(terms.of_text(word))]
    return " ".join(telling) or words


def _retracted(core: Core, project: str) -> list[Forgettable]:
    """Returns the threads and requests of withdrawn turns, which nothing else lists."""
    rows_by_kind: dict[str, Sequence[Thread | WorkRequest]] = {
        "thread": threads.not_forgotten(core.db),
        "request": requests.of_project(core.db, project),
    }
    found = []
    for kind, rows in rows_by_kind.items():
        for row in rows:
            if row.project == project and row.state == "retracted":
                found.append(Forgettable(row.id, kind, row.text))
    return found


def _searched(core: Core, place: Place, words: str, kinds: tuple[str, ...], most: int) -> list[Forgettable]:
    query = search.Query(words, place, kinds=kinds, most=most, history=True, is_literal=True)
    return [Forgettable(hit.id, hit.kind, hit.text) for hit in search.search(core, query).hits]


def _sharing_words(candidates: list[Forgettable], words: str) -> list[Forgettable]:
    """Threads and requests are few, and not in the search index."""
    wanted = set(gist.stems(words)) - {gist.NOT}

    def count_shared(candidate: Forgettable) -> int:
        return len(wanted.intersection(gist.stems(candidate.text)))

    best_first = sorted(filter(count_shared, candidates), key=count_shared, reverse=True)
    return best_first[:_MOST_OF_EACH_OTHER_KIND]
