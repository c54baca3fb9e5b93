"""Chooses what a digest is shown of what is known: the memories, threads and requests that bear on it."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from engram_core.digest.undigested import Undigested
from engram_core.model.memory import Memory
from engram_core.model.plain import RequestTally
from engram_core.model.thread import Thread
from engram_core.store import memories, threads
from engram_core.store.connection import Connection
from engram_core.store.request_tallies import request_tallies
from engram_core.text import terms

Item = TypeVar("Item")

LONGEST_SHOWN = 160  # characters of each text
_MOST_MEMORIES_CONSIDERED = 2000
_MOST_UNFILED = 4
_STEM_LENGTH = 5

# In characters. What the preferences leave goes to the other memories.
_ROOM_FOR_MEMORIES = 4_000
_ROOM_FOR_PREFERENCES = 2_000
_ROOM_FOR_THREADS = 1_200
_ROOM_FOR_REQUESTS = 1_200
_LINE_OVERHEAD = 40  # an id, a kind, a scope or a branch, and punctuation


@dataclass(frozen=True)
class Known:
    memories: list[Memory]
    unfiled: list[Memory]
    threads: list[Thread]
    requests: list[RequestTally]

    @property
    def ids(self) -> frozenset[str]:
        rows: list[Memory | Thread] = [*self.memories, *self.unfiled, *self.threads]
        return frozenset([row.id for row in rows] + [request["id"] for request in self.requests])


def known_to_show(db: Connection, undigested: Undigested) -> Known:
    """Returns as much as the prompt has room for. A team's memories are not the user's to replace."""
    project = undigested.session.project
    stretch = _stems_of_stretch(undigested)
    unfiled = memories.unfiled(db, project)[:_MOST_UNFILED]
    visible = memories.visible(db, project, limit=_MOST_MEMORIES_CONSIDERED)
    own = [memory for memory in visible if not memory.team and memory not in unfiled]
    open_threads = threads.open_at(db, project, undigested.facts.last_at)
    return Known(
        memories=_memories_to_show(own, stretch),
        unfiled=unfiled,
        threads=_most_relevant(open_threads, _words_of_thread, stretch, _ROOM_FOR_THREADS),
        requests=_most_relevant(request_tallies(db, project), _words_of_request, stretch, _ROOM_FOR_REQUESTS),
    )


def _memories_to_show(own: list[Memory], stretch: set[str]) -> list[Memory]:
    preferences = [memory for memory in own if memory.kind == "preference"]
    others = [memory for memory in own if memory.kind != "preference"]
    shown = _most_relevant(preferences, _words_of_memory, stretch, _ROOM_FOR_PREFERENCES)
    room_left = _ROOM_FOR_MEMORIES - sum(_size_of(_words_of_memory(memory)) for memory in shown)
    return shown + _most_relevant(others, _words_of_memory, stretch, room_left)


def _most_relevant(
    items: list[Item], words_of: Callable[[Item], str], stretch: set[str], room: int
) -> list[Item]:
    """Returns the items that fit in `room`, those first that share the rarest words with the stretch."""
    stems = [_stems(words_of(item)) for item in items]
    items_by_stem = Counter(stem for its_stems in stems for stem in its_stems)

    def relevance(position: int) -> float:
        shared = stems[position] & stretch
        weight = sum(math.log(1 + len(items) / items_by_stem[stem]) for stem in shared)
        return weight / math.sqrt(1 + len(stems[position]))

    fitting = []
    for position in sorted(range(len(items)), key=relevance, reverse=True):
        room -= _size_of(words_of(items[position]))
        if room < 0:
            break
        fitting.append(items[position])
    return fitting


def _size_of(words: str) -> int:
    return len(words) + _LINE_OVERHEAD


def _words_of_memory(memory: Memory) -> str:
    return f"{memory.topic} {memory.text[:LONGEST_SHOWN]}"


def _words_of_thread(thread: Thread) -> str:
    return f"{thread.branch} {thread.text}"


def _words_of_request(request: RequestTally) -> str:
    return f"{request['topic']} {request['text'][:LONGEST_SHOWN]}"


def _stems_of_stretch(undigested: Undigested) -> set[str]:
    said = [turn.text for turn in undigested.turns]
    touched = [step.target for step in undigested.steps]
    return _stems(" ".join([undigested.session.branch, *said, *touched]))


def _stems(text: str) -> set[str]:
    return {term[:_STEM_LENGTH] for term in terms.of_text(text) if term not in terms.STOP_WORDS}
