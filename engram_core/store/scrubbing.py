"""Cuts a forgotten phrase out of the stored text of sessions and notes.

`session` is an agent's id for one session, or `EVERY_SESSION`. A returned set holds the sessions changed.
"""

import re
from typing import NamedTuple

from engram_core.store import outbox, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import column
from engram_core.store.forgetting import FINAL_TITLE, GAP, HANDOFF_TEXTS

EVERY_SESSION = "*"
_EXCERPTS = ("title", "request", "edit_request", "reply", "recap", "todos", "snapshot")


class HandoffTexts(NamedTuple):
    id: str
    session: str
    texts: dict[str, str]  # by field


def session_numbers(db: Connection, session_id: str) -> set[int]:
    return set(column(db, "SELECT n FROM sessions WHERE id = ?", (session_id,)))


def handoffs_matching(db: Connection, pattern: re.Pattern[str], session: str) -> list[HandoffTexts]:
    query = f"SELECT id, session, {', '.join(HANDOFF_TEXTS)} FROM handoffs WHERE ? IN ('*', session)"
    matching = []
    for handoff_id, session_id, *texts in db.execute(query, (session,)):
        if any(pattern.search(text) for text in texts):
            by_field = dict(zip(HANDOFF_TEXTS, texts, strict=True))
            matching.append(HandoffTexts(handoff_id, session_id, by_field))
    return matching


def scrub_excerpts(db: Connection, pattern: re.Pattern[str], session: str) -> set[int]:
    query = f"SELECT n, {', '.join(_EXCERPTS)} FROM facts JOIN sessions ON n = session WHERE ? IN ('*', id)"
    touched = set()
    for n, *texts in db.execute(query, (session,)).fetchall():
        for name, text in zip(_EXCERPTS, texts, strict=True):
            if pattern.search(text):
                _scrub_excerpt(db, n, name, pattern.sub(GAP, text))
                touched.add(n)
    return touched


def _scrub_excerpt(db: Connection, session: int, name: str, scrubbed: str) -> None:
    if name == "todos":
        scrubbed = "{}"  # they are JSON, which a cut inside could break
    db.execute(f"UPDATE facts SET {name} = ? WHERE session = ?", (scrubbed, session))
    if name == "title":
        # The transcript repeats a title, unless it is the first prompt, and must not bring it back.
        query = "UPDATE facts SET title_rank = ? WHERE session = ? AND title_rank > 1"
        db.execute(query, (FINAL_TITLE, session))
    outbox.queue_session(db, session, even_anothers=True)


def scrub_steps(db: Connection, pattern: re.Pattern[str], session: str) -> set[int]:
    touched = set()
    for n in column(db, "SELECT n FROM sessions WHERE ? IN ('*', id)", (session,)):
        steps = step_log.read(db, n)
        for step in steps:
            if step.kind != "edit" and (pattern.search(step.target) or pattern.search(step.error)):
                step.target = pattern.sub(GAP, step.target)
                step.error = pattern.sub(GAP, step.error)
                touched.add(n)
        if n in touched:
            step_log.replace(db, n, steps)
    return touched


def scrub_conversation(db: Connection, pattern: re.Pattern[str], session: str) -> None:
    query = "SELECT key, text FROM turns JOIN sessions ON n = session WHERE ? IN ('*', id)"
    turns = db.execute(query, (session,))
    scrubbed = [(pattern.sub(GAP, text), key) for key, text in turns if pattern.search(text)]
    db.executemany("UPDATE turns SET text = ? WHERE key = ?", scrubbed)


def scrub_notes(db: Connection, pattern: re.Pattern[str]) -> None:
    for note_id, text in db.execute("SELECT id, text FROM notes").fetchall():
        if pattern.search(text):
            db.execute("UPDATE notes SET text = ? WHERE id = ?", (pattern.sub(GAP, text), note_id))
            outbox.queue_own_note(db, note_id)
