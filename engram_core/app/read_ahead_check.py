"""Looks for forgotten words in what was read from a transcript without the store."""

from collections.abc import Iterator
from functools import cached_property

from engram_core.capture.tally import Tallied
from engram_core.memories.forgotten_words import ForgottenWords
from engram_core.model.gaps import Traces
from engram_core.model.made import texts_of
from engram_core.model.own_words import ELLIPSIS
from engram_core.model.session import Session
from engram_core.store import traces
from engram_core.store.connection import Connection
from engram_core.store.scrubbing import EXCERPTS


class ReadAheadCheck:
    """Tells which sessions that were read ahead, without the store, have to be read again with it."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    @cached_property
    def _traces(self) -> Traces:
        return traces.load(self._db)

    def may_hold_forgotten_words(self, session: Session, tallied: Tallied) -> bool:
        if not self._traces.edges:
            return False
        words = ForgottenWords(self._db, session, tallied.facts.first_at)
        if not words:
            return False
        for text in set(_texts_of(tallied)):
            if words.are_in(text) or (ELLIPSIS in text and self._traces.has_edge_in(text)):
                return True
        return False


def _texts_of(tallied: Tallied) -> Iterator[str]:
    for name in EXCERPTS:
        yield getattr(tallied.facts, name)
    yield from tallied.facts.todos.values()
    yield from texts_of(tallied.facts.made)
    for step in tallied.steps:
        yield step.target
        yield step.error
    for turn in tallied.turns:
        yield turn.text
