"""Keeps the wrong cuts of an older release from spreading by sync or import, and finds those already here.

A gap that arrives is filled from this store's own text, if that text is shown not to be forgotten words.
"""

import time
from dataclasses import replace
from functools import cached_property

from engram_core.model import gaps
from engram_core.model.memory import Change
from engram_core.model.own_words import ELLIPSIS, GAP
from engram_core.model.session import Facts
from engram_core.store import changelog, facts, sessions, step_log, traces
from engram_core.store.connection import Connection
from engram_core.store.database import column
from engram_core.text.strings import fingerprint


class _Judge:
    """Judges the gaps in one session's texts."""

    def __init__(self, db: Connection, session_id: str) -> None:
        self._db = db
        self._session_id = session_id

    @cached_property
    def _traces(self) -> gaps.Traces:
        return traces.load(self._db)

    @property
    def _in_source(self) -> bool:
        return self._session_id in self._traces.sources

    def refilled(self, ours: str, theirs: str) -> str:
        return gaps.refilled(ours, theirs, self._is_wrong)

    def may_be_forgotten(self, todo: str) -> bool:
        known = self._traces
        if self._was_restored(todo):
            return False
        if not known.is_complete or (ELLIPSIS in todo and known.without_edges):
            return True
        return known.has_edge_in(todo) or gaps.holds_phrase(todo, known, self._in_source)

    def _is_wrong(self, piece: str) -> bool:
        return self._was_restored(piece) or gaps.is_shown_wrong(piece, self._traces, self._in_source)

    def _was_restored(self, piece: str) -> bool:
        """Whether a transcript has shown the piece to be harmless, and no later forget may mean it."""
        known = self._traces
        query = "SELECT 1 FROM meta WHERE key = ? AND value = ?"
        if not column(self._db, query, (_restored_key(self._session_id, piece), str(known.without_edges))):
            return False
        return not known.has_edge_in(piece) and not gaps.holds_phrase(piece, known, self._in_source)


def without_wrong_cuts(db: Connection, theirs: Change) -> Change:
    """Returns another device's change of a handoff, without the gaps that are shown to be wrong."""
    if theirs.entity != "handoffs" or GAP not in str(theirs.fields):
        return theirs
    ours = changelog.replay(changelog.history(db, theirs.entity_id))
    judge = _Judge(db, ours.get("session", ""))
    fields = dict(theirs.fields)
    for name, text in theirs.fields.items():
        if isinstance(text, str) and isinstance(ours.get(name), str):
            fields[name] = judge.refilled(ours[name], text)
    return replace(theirs, fields=fields)


def note_without_wrong_cuts(db: Connection, ours: str, theirs: str) -> str:
    return _Judge(db, session_id="").refilled(ours, theirs)


def fill_wrong_cuts(db: Connection, session: int, theirs: Facts) -> None:
    """Fills, in another device's version of a session, the gaps that are shown to be wrong."""
    ours = facts.load(db, session)
    judge = _Judge(db, sessions.get(db, session).id)
    for name in ("title", "request", "edit_request", "reply", "recap", "snapshot"):
        setattr(theirs, name, judge.refilled(getattr(ours, name), getattr(theirs, name)))
    has_same_todos = ours.seq == theirs.seq or ours.todos_seq == theirs.todos_seq
    if has_same_todos and not theirs.todos:  # an older release drops them all for a cut in one
        theirs.todos = {
            key: GAP if judge.may_be_forgotten(text) else text for key, text in ours.todos.items()
        }


def mark_restored(db: Connection, session_id: str, pieces: list[str], known: gaps.Traces) -> None:
    """Records pieces that were put back, so that a device that still has the gaps cannot cut them again."""
    marks = [(_restored_key(session_id, piece), str(known.without_edges)) for piece in pieces]
    db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", marks)


def _restored_key(session_id: str, piece: str) -> str:
    return f"restored:{fingerprint(session_id + piece)}"


def sessions_with_gaps(db: Connection) -> list[int]:
    """Returns the sessions that have a gap, or whose todos may have been dropped for one."""
    query = """
        SELECT session FROM facts
        WHERE instr(title || request || edit_request || reply || recap || todos, ?1)
            OR (todos = '{}' AND todos_seq AND 'scrubbed:' || session IN (SELECT key FROM meta))
        UNION SELECT session FROM turns WHERE instr(text, ?1)
    """
    found = set(column(db, query, (GAP,)))
    for n in column(db, "SELECT n FROM sessions"):
        if n not in found and any(GAP in step.target + step.error for step in step_log.read(db, n)):
            found.add(n)
    return sorted(found)


def mark_checked(db: Connection, session: int) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (f"cuts-checked:{session}", time.time()))


def checked_at(db: Connection, session: int) -> float:
    """Returns when the session's gaps were last compared with its transcript, or 0."""
    values = column(db, "SELECT value FROM meta WHERE key = ?", (f"cuts-checked:{session}",))
    return float(values[0]) if values else 0


def set_turn_text(db: Connection, key: int, text: str) -> None:
    db.execute("UPDATE turns SET text = ? WHERE key = ?", (text, key))


def count_without_transcript(db: Connection) -> int:
    """Returns how many handoffs, notes and snapshots have a gap."""
    query = """
        SELECT (SELECT count(*) FROM handoffs WHERE instr(status || last_change || next || text, ?1))
            + (SELECT count(*) FROM notes WHERE instr(text, ?1))
            + (SELECT count(*) FROM facts WHERE instr(snapshot, ?1))
    """
    return int(column(db, query, (GAP,))[0])
