"""Erases a memory or a handoff: its row, its history, and its words wherever else they were repeated.

Each function returns the sessions that had text cut out, and so need a new draft.
"""

import re
import time

from engram_core.memories import gate
from engram_core.model.memory import Handoff, Memory
from engram_core.store import backups, changelog, forgetting, memories, scrubbing, step_log
from engram_core.store.connection import Connection
from engram_core.store.forgetting import GAP, HANDOFF_TEXTS, WORDS

_DISTINCTIVE = 12  # characters; a shorter phrase, such as "SQLite", means something else in another session


def erase_memory(db: Connection, memory: Memory) -> set[int]:
    phrases = forgetting.wordings(changelog.history(db, memory.id))
    forgetting.erase_past(db, "memories", memory.id)
    forgotten = {"state": "forgotten", "pinned": False, "time": time.time()}
    gate.restate(db, "memories", memory.id, {**WORDS["memories"], **forgotten})
    for copy in memories.copies_of(db, memory.id):
        if copy.state != "forgotten":
            erase_memory(db, copy)
    return scrub(db, phrases, memory.session)


def erase_handoff(db: Connection, handoff: Handoff) -> set[int]:
    forgetting.erase_past(db, "handoffs", handoff.id)
    gate.restate(db, "handoffs", handoff.id, {**WORDS["handoffs"], "state": "forgotten"})
    return scrubbing.session_numbers(db, handoff.session)


def scrub(db: Connection, phrases: set[str], said_in: str) -> set[int]:
    """Cuts each phrase out of all stored text, or, if it is short, out of the session it was said in."""
    backups.delete_all(db)
    step_log.drop_damaged(db)  # they cannot be searched
    touched: set[int] = set()
    for phrase in sorted(phrases, key=len, reverse=True):
        session = scrubbing.EVERY_SESSION if len(phrase) >= _DISTINCTIVE else said_in
        words = " ".join(phrase.rstrip(".…").split())
        if not session or not words:
            continue
        pattern = _pattern_for(words)
        touched |= _scrub_handoffs(db, pattern, session)
        touched |= scrubbing.scrub_excerpts(db, pattern, session)
        touched |= scrubbing.scrub_steps(db, pattern, session)
        scrubbing.scrub_conversation(db, pattern, session)
        if session == scrubbing.EVERY_SESSION:
            scrubbing.scrub_notes(db, pattern)
    forgetting.mark_scrubbed(db, touched)
    return touched


def _pattern_for(phrase: str) -> re.Pattern[str]:
    """Matches the phrase, or its start or its end where an excerpt was cut short with "…"."""
    whole = _with_any_spacing(phrase)
    if len(phrase) < _DISTINCTIVE and phrase.isascii():
        whole = f"(?<![a-z0-9]){whole}(?![a-z0-9])"  # "uv" is not in "uvicorn"
    forms = [whole]
    if len(phrase) > _DISTINCTIVE:
        start = _with_any_spacing(phrase[:_DISTINCTIVE])
        end = _with_any_spacing(phrase[-_DISTINCTIVE:])
        up_to_its_length = f"[^…]{{0,{len(phrase)}}}"
        forms.append(rf"{start}{up_to_its_length}…\]?")
        forms.append(rf"\[…\]{up_to_its_length}{end}")
    return re.compile("|".join(forms), re.IGNORECASE)


def _with_any_spacing(text: str) -> str:
    return r"\s*".join(re.escape(word) for word in text.split())


def _scrub_handoffs(db: Connection, pattern: re.Pattern[str], session: str) -> set[int]:
    def without_phrase(fields: dict[str, str]) -> dict[str, str]:
        return {
            name: pattern.sub(GAP, value) if name in HANDOFF_TEXTS else value
            for name, value in fields.items()
        }

    touched: set[int] = set()
    for handoff in scrubbing.handoffs_matching(db, pattern, session):
        changelog.rewrite_history(db, handoff.id, without_phrase)
        gate.restate(db, "handoffs", handoff.id, without_phrase(handoff.texts))
        touched |= scrubbing.session_numbers(db, handoff.session)
    return touched
