"""Erasing a memory's words from every table, the change log included."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from engram_core.model.memory import Change, Entity, Handoff, Memory
from engram_core.model.session import Facts
from engram_core.store import backups, changelog, facts, memories, notes, outbox, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import column

GAP = "[forgotten]"

_HANDOFF_TEXT = ("status", "last_change", "next", "text")
WORDS: dict[Entity, dict[str, object]] = {
    "memories": {"text": "", "quote": "", "topic": "", "tags": [], "files": []},
    "handoffs": dict.fromkeys(_HANDOFF_TEXT, ""),
}
_EXCERPTS = ("title", "request", "edit_request", "reply", "recap", "todos", "snapshot")
FINAL_TITLE = 99  # a rank that no title in a transcript has
_DISTINCTIVE = 12  # a shorter phrase, such as "SQLite", says something else in another session


def erase(db: Connection, memory: Memory) -> set[int]:
    """Returns the sessions whose excerpts or handoffs repeated its words, and now need a new draft."""
    phrases = wordings(changelog.history(db, memory.id))
    erase_past(db, "memories", memory.id)
    memories.update(db, memory.id, **WORDS["memories"], state="forgotten", pinned=False, time=time.time())
    for copy in memories.copies_of(db, memory.id):
        if copy.state != "forgotten":
            erase(db, copy)
    return scrub(db, phrases, memory.session)


def erase_handoff(db: Connection, handoff: Handoff) -> set[int]:
    erase_past(db, "handoffs", handoff.id)
    changelog.write(db, "handoffs", handoff.id, {**WORDS["handoffs"], "state": "forgotten"})
    return set(column(db, "SELECT n FROM sessions WHERE id = ?", (handoff.session,)))


def erase_past(db: Connection, entity: Entity, entity_id: str) -> None:
    blank = WORDS[entity]
    backups.void(db)
    changelog.erase(db, entity_id, lambda fields: {k: blank.get(k, v) for k, v in fields.items()})
    db.execute("DELETE FROM conflicts WHERE ? IN (first, second)", (entity_id,))  # a proposal may quote it


def take_scrubbed(db: Connection, ours: Change, theirs: Change) -> bool:
    """Where another device has cut forgotten words out of the same entry of a handoff."""
    if ours.entity != "handoffs" or str(theirs.fields).count(GAP) <= str(ours.fields).count(GAP):
        return False
    backups.void(db)
    changelog.rewrite(db, ours, theirs.fields)
    return True


def take_scrubbed_note(db: Connection, note: str, text: str) -> None:
    if (ours := notes.get(db, note)) and text.count(GAP) > ours[1].count(GAP):
        backups.void(db)
        db.execute("UPDATE notes SET text = ? WHERE id = ?", (text, note))


def keep_gaps(ours: Facts, theirs: Facts) -> bool:
    """Cuts out of one version of a session what was forgotten in another. True if that changed it."""

    def shorter(one: str, other: str) -> str:
        return one if GAP not in other or one == other else GAP if GAP in one else other

    before = (ours.title, ours.recap, ours.todos)
    if GAP in theirs.title and theirs.title_rank != 1:  # a first prompt stays where it is
        ours.title, ours.title_rank = shorter(ours.title, theirs.title), FINAL_TITLE
    is_as_far = ours.seq == theirs.seq  # two readings may number a subagent's steps differently
    if is_as_far or ours.recap_seq == theirs.recap_seq:
        ours.recap = shorter(ours.recap, theirs.recap)
    if (is_as_far or ours.todos_seq == theirs.todos_seq) and not theirs.todos:
        ours.todos = {}
    return before != (ours.title, ours.recap, ours.todos)


def take_scrubbed_facts(db: Connection, session: int, theirs: Facts) -> bool:
    """A device that never held the memory has no other way to learn which words are to go."""
    if is_scrubbed := keep_gaps(ours := facts.load(db, session), theirs):
        backups.void(db)
        facts.save(db, ours)
        mark_scrubbed(db, {session})
    return is_scrubbed


def without_words(history: list[Change]) -> list[Change]:
    return [replace(c, fields={k: WORDS[c.entity].get(k, v) for k, v in c.fields.items()}) for c in history]


def wordings(history: list[Change]) -> set[str]:
    """Every text and quote that a memory has had."""
    return {change.fields.get(name, "") for change in history for name in ("text", "quote")} - {""}


def scrub(db: Connection, phrases: set[str], said_in: str) -> set[int]:
    touched: set[int] = set()
    backups.void(db)
    step_log.drop_damaged(db)  # they cannot be searched
    for phrase in sorted(phrases, key=len, reverse=True):
        session = "*" if len(phrase) >= _DISTINCTIVE else said_in
        if session and (pattern := _pattern_for(" ".join(phrase.rstrip(".…").split()))):
            touched |= _scrub_handoffs(db, pattern, session) | _scrub_excerpts(db, pattern, session)
            touched |= _scrub_steps(db, pattern, session)
            _scrub_conversation(db, pattern, session)
            _scrub_notes(db, pattern) if session == "*" else None
    mark_scrubbed(db, touched)
    return touched


def mark_scrubbed(db: Connection, sessions: set[int]) -> None:
    marks = [(f"scrubbed:{n}", time.time()) for n in sessions]
    db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", marks)


def scrubbed_at(db: Connection, session: int) -> float:
    """When forgotten words were last found in it, or 0."""
    return float(*column(db, "SELECT value FROM meta WHERE key = ?", (f"scrubbed:{session}",)))


def _pattern_for(phrase: str) -> re.Pattern[str] | None:
    """The phrase, or the start or end of it where an excerpt was cut short."""

    def loosely(text: str) -> str:
        return r"\s*".join(map(re.escape, text.split()))

    start, end = loosely(phrase[:_DISTINCTIVE]), loosely(phrase[-_DISTINCTIVE:])
    cut = [rf"{start}[^…]{{0,{len(phrase)}}}…\]?", rf"\[…\][^…]{{0,{len(phrase)}}}{end}"]
    is_word = len(phrase) < _DISTINCTIVE and phrase.isascii()  # "uv" is not in "uvicorn"
    whole = f"(?<![a-z0-9]){loosely(phrase)}(?![a-z0-9])" if is_word else loosely(phrase)
    forms = [whole, *(cut if len(phrase) > _DISTINCTIVE else [])]
    return re.compile("|".join(forms), re.IGNORECASE) if phrase else None


def _scrubber(pattern: re.Pattern[str], names: tuple[str, ...]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    return lambda row: {k: pattern.sub(GAP, v) if k in names else v for k, v in row.items()}


def _scrub_handoffs(db: Connection, pattern: re.Pattern[str], session: str) -> set[int]:
    scrub, touched = _scrubber(pattern, _HANDOFF_TEXT), set()
    query = f"SELECT id, session, {', '.join(_HANDOFF_TEXT)} FROM handoffs WHERE ? IN ('*', session)"
    for handoff_id, session_id, *texts in db.execute(query, (session,)).fetchall():
        if any(map(pattern.search, texts)):
            changelog.erase(db, handoff_id, scrub)
            changelog.write(db, "handoffs", handoff_id, scrub(dict(zip(_HANDOFF_TEXT, texts, strict=True))))
            touched.update(column(db, "SELECT n FROM sessions WHERE id = ?", (session_id,)))
    return touched


def _scrub_excerpts(db: Connection, pattern: re.Pattern[str], session: str) -> set[int]:
    touched = set()
    query = f"SELECT n, {', '.join(_EXCERPTS)} FROM facts JOIN sessions ON n = session WHERE ? IN ('*', id)"
    for n, *texts in db.execute(query, (session,)).fetchall():
        for name, text in zip(_EXCERPTS, texts, strict=True):
            if pattern.search(text):
                # Todos are JSON, which a replacement inside could break.
                scrubbed = "{}" if name == "todos" else pattern.sub(GAP, text)
                db.execute(f"UPDATE facts SET {name} = ? WHERE session = ?", (scrubbed, n))
                if name == "title":  # the transcript repeats it, unless it is the first prompt
                    final = "UPDATE facts SET title_rank = ? WHERE session = ? AND title_rank > 1"
                    db.execute(final, (FINAL_TITLE, n))
                touched.add(n)
                outbox.queue_session(db, n, even_anothers=True)
    return touched


def _scrub_steps(db: Connection, pattern: re.Pattern[str], session: str) -> set[int]:
    touched = set()
    for n in column(db, "SELECT n FROM sessions WHERE ? IN ('*', id)", (session,)):
        steps = step_log.read(db, n)
        for step in steps:
            if step.kind != "edit" and (pattern.search(step.target) or pattern.search(step.error)):
                step.target, step.error = pattern.sub(GAP, step.target), pattern.sub(GAP, step.error)
                touched.add(n)
        if n in touched:
            step_log.replace(db, n, steps)
    return touched


def _scrub_conversation(db: Connection, pattern: re.Pattern[str], session: str) -> None:
    turns = db.execute(
        "SELECT key, text FROM turns JOIN sessions ON n = session WHERE ? IN ('*', id)", (session,)
    )
    scrubbed = [(pattern.sub(GAP, text), key) for key, text in turns if pattern.search(text)]
    db.executemany("UPDATE turns SET text = ? WHERE key = ?", scrubbed)


def _scrub_notes(db: Connection, pattern: re.Pattern[str]) -> None:
    found = db.execute("SELECT id, text FROM notes").fetchall()
    scrubbed = [(pattern.sub(GAP, text), note) for note, text in found if pattern.search(text)]
    db.executemany("UPDATE notes SET text = ? WHERE id = ?", scrubbed)
    for _, note in scrubbed:
        outbox.queue_own_note(db, note)
