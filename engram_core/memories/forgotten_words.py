"""Keeps forgotten words out of what is read from a transcript after the forget.

They are cut from each session that had begun by then, as its agent still knows them. In a later session they
are new evidence, and so are the user's own words in any later turn.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from engram_core.model import gaps, seals
from engram_core.model.memory import Memory
from engram_core.model.own_words import OwnWords
from engram_core.model.phrases import Extent
from engram_core.model.reduction import is_reduced
from engram_core.model.session import Session
from engram_core.store import forgetting, memories, scrubbing, traces
from engram_core.store.connection import Connection


@dataclass(frozen=True)
class _Forget:
    """What one forgotten memory means for one session."""

    time: float
    is_source: bool
    seals: dict[str, seals.Seal]  # those that extend to the session, by hash
    older_hashes: set[str]  # in place of seals, which releases up to 0.7.0 did not leave


class ForgottenWords:
    """The forgotten phrases that are to be cut in one session."""

    def __init__(self, db: Connection, session: Session, first_at: float) -> None:
        """`first_at` is the time of the session's first record, or 0 if that is not known."""
        began_at = session.began_at(first_at)
        since_then = [memory for memory in memories.forgotten(db) if memory.time >= began_at]
        forgets = [_forget_of(db, memory, session) for memory in since_then]
        _drop_what_was_added_again(db, forgets)
        self._forgets = [forget for forget in forgets if forget.seals or forget.older_hashes]
        self._finder = seals.Finder(seal for forget in self._forgets for seal in forget.seals.values())

    def __bool__(self) -> bool:
        return bool(self._forgets)

    def are_in(self, text: str) -> bool:
        """A quick test that nearly all text fails. It knows only the phrases that have left a seal."""
        return bool(self._finder.phrases_in(text))

    def cut(self, text: str, said_at: float, spared: Iterable[str] = ()) -> str:
        """Returns the text with gaps. `spared` has the phrases that stay."""
        sealed = self._finder.phrases_in(text)
        spared_hashes = {seals.hash_of(phrase) for phrase in spared}
        anywhere: set[str] = set()
        in_source: set[str] = set()
        for forget in self._forgets:
            # After the forget, everyday words are no longer the memory's own even in its source.
            phrases = in_source if forget.is_source and said_at <= forget.time else anywhere
            for phrase in _phrases_of(forget, text, sealed):
                if seals.hash_of(phrase) not in spared_hashes:
                    phrases.add(phrase)
        if in_source:
            text = OwnWords(in_source).cut(text, in_source=True)
        if anywhere:
            text = OwnWords(anywhere).cut(text, in_source=False)
        return text

    def said_again_in(self, own_words: str, said_at: float) -> set[str]:
        """Returns the phrases in the user's words that had last been forgotten before these were said."""
        sealed = self._finder.phrases_in(own_words)
        forgotten_before: set[str] = set()
        forgotten_since: set[str] = set()
        for forget in self._forgets:
            phrases = forgotten_before if forget.time < said_at else forgotten_since
            phrases |= _phrases_of(forget, own_words, sealed)
        return forgotten_before - forgotten_since


def cut_from_reduction(db: Connection, project: str, text: str, users_words: str) -> str:
    """Cuts the forgotten phrases that extend to the project, bar those that the user has just typed again.

    A forgotten reduction's own text is not among them, as the user may ask for it again.
    """
    forgets = []
    for memory in memories.forgotten(db):
        if not is_reduced(memory):
            distance = scrubbing.whereabouts_of(db, memory).distance_to("", project)
            reach = max(distance, Extent.PROJECT)  # a reduction is no memory's source
            in_reach = {seal.hash: seal for seal in traces.seals_of(db, memory) if seal.extent >= reach}
            forgets.append(_Forget(memory.time, is_source=False, seals=in_reach, older_hashes=set()))
    _drop_what_was_added_again(db, forgets)
    finder = seals.Finder(seal for forget in forgets for seal in forget.seals.values())
    spared = {seals.hash_of(phrase) for phrase in finder.phrases_in(users_words)}
    phrases = {phrase for phrase in finder.phrases_in(text) if seals.hash_of(phrase) not in spared}
    return OwnWords(phrases).cut(text, in_source=False) if phrases else text


def _phrases_of(forget: _Forget, text: str, sealed: set[str]) -> set[str]:
    if forget.older_hashes:
        return gaps.phrases_in(text, forget.older_hashes)
    return {phrase for phrase in sealed if seals.hash_of(phrase) in forget.seals}


def _forget_of(db: Connection, memory: Memory, session: Session) -> _Forget:
    distance = scrubbing.whereabouts_of(db, memory).distance_to(session.id, session.project)
    is_source = distance == Extent.SOURCE
    every_seal = traces.seals_of(db, memory)
    older_hashes = set()
    # These take long to look for, so that is done only where the words are known to have been.
    if not every_seal and (is_source or forgetting.scrubbed_at(db, session.n) >= memory.time):
        older_hashes = traces.word_hashes(memory.evidence)
    in_reach = {seal.hash: seal for seal in every_seal if seal.extent >= distance}
    return _Forget(memory.time, is_source, in_reach, older_hashes)


def _drop_what_was_added_again(db: Connection, forgets: list[_Forget]) -> None:
    with_seals = [forget for forget in forgets if forget.seals]
    if not with_seals:
        return
    since = min(forget.time for forget in with_seals)
    for time, text, quote in traces.own_words_since(db, since):
        hashes = (seals.hash_of(text), seals.hash_of(quote))
        for forget in with_seals:
            if time > forget.time:
                for each in hashes:
                    forget.seals.pop(each, None)
