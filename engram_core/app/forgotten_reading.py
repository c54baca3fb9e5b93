"""Cuts forgotten words from a transcript as it is read, before any excerpt is made or stored."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from engram_core.capture.history import Source
from engram_core.capture.tally import Tallied
from engram_core.memories.forgotten_words import ForgottenWords
from engram_core.model.gaps import Traces
from engram_core.model.made import texts_of
from engram_core.model.own_words import ELLIPSIS
from engram_core.model.session import Session
from engram_core.model.transcript import Cursor
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, forgetting, traces
from engram_core.store.connection import Connection
from engram_core.store.scrubbing import EXCERPTS
from engram_core.text.regexes import regex

_PATH = regex(r"(?!\w+://)[^\s/.]*+[/.]\S*+")


class ForgettingRedactor(Redactor):
    """A redactor that also cuts what the user has had forgotten."""

    def __init__(
        self, patterns: Sequence[str], db: Connection, session: Session, transcript: Path, first_at: float = 0
    ) -> None:
        super().__init__(patterns)
        if not first_at and forgetting.count(db):
            first_at = _first_at(db, session, transcript)
        self._db = db
        self._first_at = first_at
        self._words_by_project: dict[str, ForgottenWords] = {}
        self.has_cut = False
        self.cover(session)

    def cover(self, part: Session) -> None:
        """Also cuts what was forgotten in the project of this part of the session."""
        if part.project not in self._words_by_project:
            self._words_by_project[part.project] = ForgottenWords(self._db, part, self._first_at)

    def ends(self, text: str) -> str:
        redacted = super().ends(text)
        with_gaps = redacted
        for words in self._words_by_project.values():
            if words.are_in(with_gaps) and not _PATH.fullmatch(text):  # a path is a fact of the repository
                with_gaps = words.cut(with_gaps, said_at=time.time())
        self.has_cut |= with_gaps != redacted
        return with_gaps


def _first_at(db: Connection, session: Session, transcript: Path) -> float:
    """Returns the time of the session's first record, or 0 if that is not known."""
    first_at = facts.load(db, session.n).first_at
    source = Source(session.agent, transcript)
    if first_at or not source.exists():
        return first_at
    for batch in source.reader.read(transcript, Cursor()):
        return min((record.time for record in batch.records if record.time), default=0)
    return 0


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
