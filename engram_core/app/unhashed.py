"""Works out what a repair may restore in spite of the forgets that have left no hash of an edited text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from engram_core.capture.uncut import Rereading
from engram_core.model import blame, gaps
from engram_core.model.blame import CutSession, LastCut
from engram_core.model.gaps import Traces
from engram_core.model.own_words import GAP
from engram_core.model.session import Facts, Session
from engram_core.store import conversation, facts, forgetting, memories, scrubbing, step_log, traces
from engram_core.store.connection import Connection

_LONGEST_FORGET = 300  # seconds from a forget to the time that it gives the sessions that it has cut


class Clearance:
    """What the gaps of all sessions together show. `rereadings` is read only if there are such forgets."""

    def __init__(self, db: Connection, rereadings: Iterable[tuple[Session, Rereading]]) -> None:
        self._db = db
        self._unhashed = memories.get_all(db, list(traces.load(db).unhashed))
        self._sessions: dict[int, CutSession] = {}
        if self._unhashed:
            for session, rereading in rereadings:
                if not self._began_later(session):
                    self._sessions[session.n] = self._cuts_in(session, rereading)
        self._handles = blame.cleared_handles(self._sessions.values())
        suspect = set()
        for cut in self._sessions.values():
            suspect |= blame.suspect_pieces(cut, self._handles)
        self._suspect_edges = gaps.edges_of(map(gaps.without_marks, suspect))

    def applied_to(self, known: Traces, session: Session) -> Traces:
        """Returns the traces by which this session's gaps are to be judged."""
        if not known.unhashed or set(known.unhashed) != {memory.id for memory in self._unhashed}:
            return known
        if self._began_later(session):
            return replace(known, is_complete=True)
        is_source = any(session.id in traces.sources_of(self._db, memory) for memory in self._unhashed)
        if is_source or session.n not in self._sessions:
            return known
        cleared = blame.cleared_pieces(self._sessions[session.n], self._handles)
        return replace(known, cleared=frozenset(cleared), edges=known.edges.union(self._suspect_edges))

    def _began_later(self, session: Session) -> bool:
        began_at = facts.load(self._db, session.n).first_at
        return all(memory.time < began_at and self._was_typed_here(memory.id) for memory in self._unhashed)

    def _was_typed_here(self, memory_id: str) -> bool:
        """Any other forget did its cutting when it arrived, at a time that is not known."""
        return traces.was_forgotten_here(self._db, memory_id)

    def _cuts_in(self, session: Session, rereading: Rereading) -> CutSession:
        db = self._db
        stored = facts.load(db, session.n)
        fresh = rereading.tallied
        pieces = []
        has_other_gaps = any(GAP in text for text in scrubbing.handoff_texts_of(db, session.id))
        for original, text in self._excerpts_and_steps(stored, rereading):
            if GAP in text and text != original:
                found = gaps.pieces_cut(original, text)
                pieces += found or []
                has_other_gaps = has_other_gaps or found is None

        originals = {turn.key: turn.text for turn in fresh.turns}
        turn_pieces = []
        for turn in conversation.of_session(db, session.n):
            turn_pieces += gaps.pieces_cut(originals.get(turn.key, ""), turn.text) or []
        todos = [text for key, text in fresh.facts.todos.items() if stored.todos.get(key, GAP) == GAP]
        return CutSession(self._last_cut(session), pieces, has_other_gaps, turn_pieces, todos)

    def _excerpts_and_steps(self, stored: Facts, rereading: Rereading) -> Iterator[tuple[str, str]]:
        """Yields each text as the transcript gives it, and as it is stored."""
        for name in scrubbing.EXCERPTS:
            yield getattr(rereading.tallied.facts, name), getattr(stored, name)
        originals = {step.seq: step for step in rereading.tallied.steps}
        for step in step_log.read(self._db, stored.session):
            original = originals.get(step.seq)
            yield original.target if original else "", step.target
            yield original.error if original else "", step.error

    def _last_cut(self, session: Session) -> LastCut:
        cut_at = forgetting.scrubbed_at(self._db, session.n)
        if not cut_at:
            return "unknown"
        earlier = [memory for memory in self._unhashed if memory.time <= cut_at]
        if not earlier:
            return "before"
        by_then = [memory for memory in memories.forgotten(self._db) if memory.time <= cut_at]
        last = max(by_then, key=lambda memory: memory.time)
        is_its_cut = cut_at - last.time < _LONGEST_FORGET
        are_times_known = all(self._was_typed_here(memory.id) for memory in [last, *earlier])
        is_unhashed = any(memory.id in (last.id, last.shares) for memory in earlier)
        return "after" if is_its_cut and are_times_known and not is_unhashed else "unhashed"
