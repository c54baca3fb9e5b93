"""Cuts a forgotten memory's own words out of the stored text of sessions and notes.

A returned set holds the numbers of the sessions that were changed.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engram_core.model.own_words import OwnWords
from engram_core.store import facts, outbox, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import column
from engram_core.store.forgetting import FINAL_TITLE, FIRST_PROMPT_TITLE, HANDOFF_TEXTS

EXCERPTS = ("title", "request", "edit_request", "reply", "recap", "snapshot")


class Cutter:
    """One memory's own words, and the ids of the sessions that it was drawn from."""

    def __init__(self, phrases: set[str], sources: set[str]) -> None:
        self.sources = sources
        self._words = OwnWords(phrases)

    def cut(self, text: str, session_id: str = "") -> str:
        return self._words.cut(text, in_source=session_id in self.sources)


@dataclass
class Cuts:
    """What an erasure has changed beside the memory itself. The counters are by session number."""

    sessions: set[int] = field(default_factory=set)  # all that need a new draft
    excerpts: Counter[int] = field(default_factory=Counter)  # titles and todos too
    steps: Counter[int] = field(default_factory=Counter)
    turns: Counter[int] = field(default_factory=Counter)
    handoffs: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    team_copies: int = 0


class HandoffTexts(NamedTuple):
    id: str
    session: str
    texts: dict[str, str]  # by field


def session_numbers(db: Connection, session_id: str) -> set[int]:
    return set(column(db, "SELECT n FROM sessions WHERE id = ?", (session_id,)))


def handoff_texts(db: Connection) -> list[HandoffTexts]:
    rows = db.execute(f"SELECT id, session, {', '.join(HANDOFF_TEXTS)} FROM handoffs")
    found = []
    for handoff_id, session_id, *texts in rows:
        found.append(HandoffTexts(handoff_id, session_id, dict(zip(HANDOFF_TEXTS, texts, strict=True))))
    return found


def texts_from_record(db: Connection, key: int) -> list[str]:
    """Returns the stored texts that may have been made from one record of a transcript."""
    texts: list[str] = column(db, "SELECT text FROM turns WHERE key = ?", (key,))
    for session, seq in db.execute("SELECT session, seq FROM records WHERE key = ?", (key,)).fetchall():
        known = facts.load(db, session)
        texts += [getattr(known, name) for name in EXCERPTS]
        texts.append(step_log.one(db, session, seq).target)
    return texts


def cut_excerpts(db: Connection, cutter: Cutter, cuts: Cuts) -> set[int]:
    changed = set()
    for n, session_id in db.execute("SELECT n, id FROM sessions JOIN facts ON session = n").fetchall():
        before = facts.load(db, n)
        after = replace(before)
        for name in EXCERPTS:
            setattr(after, name, cutter.cut(getattr(before, name), session_id))
        after.todos = {key: cutter.cut(text, session_id) for key, text in before.todos.items()}
        if after == before:
            continue
        # The transcript repeats a title, unless it is the first prompt, and must not bring it back.
        if after.title != before.title and before.title_rank > FIRST_PROMPT_TITLE:
            after.title_rank = FINAL_TITLE
        facts.save(db, after)
        outbox.queue_session(db, n, even_anothers=True)
        cuts.excerpts[n] += sum(getattr(after, name) != getattr(before, name) for name in EXCERPTS)
        cuts.excerpts[n] += sum(after.todos[key] != text for key, text in before.todos.items())
        changed.add(n)
    return changed


def cut_steps(db: Connection, cutter: Cutter, cuts: Cuts) -> set[int]:
    changed = set()
    for n, session_id in db.execute("SELECT n, id FROM sessions").fetchall():
        steps = step_log.read(db, n)
        for step in steps:
            before = (step.target, step.error)
            if step.kind != "edit":  # an edited file's path is a fact of the repository
                step.target = cutter.cut(step.target, session_id)
            step.error = cutter.cut(step.error, session_id)
            if (step.target, step.error) != before:
                cuts.steps[n] += 1
                changed.add(n)
        if n in changed:
            step_log.replace(db, n, steps)
    return changed


def cut_turns(db: Connection, cutter: Cutter, cuts: Cuts) -> set[int]:
    changed = set()
    updates = []
    turns = db.execute("SELECT n, id, key, text FROM turns JOIN sessions ON n = session")
    for n, session_id, key, text in turns:
        with_gaps = cutter.cut(text, session_id)
        if with_gaps != text:
            updates.append((with_gaps, key))
            cuts.turns[n] += 1
            changed.add(n)
    db.executemany("UPDATE turns SET text = ? WHERE key = ?", updates)
    return changed


def cut_notes(db: Connection, cutter: Cutter, cuts: Cuts) -> None:
    for note_id, text in db.execute("SELECT id, text FROM notes").fetchall():
        with_gaps = cutter.cut(text)
        if with_gaps != text:
            db.execute("UPDATE notes SET text = ? WHERE id = ?", (with_gaps, note_id))
            outbox.queue_own_note(db, note_id)
            cuts.notes.add(note_id)
