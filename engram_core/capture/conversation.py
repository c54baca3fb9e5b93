"""Keeps a session's prompts and replies for search, where `keep_conversation` is on."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from engram_core import agents
from engram_core.capture.excerpts import Excerpter
from engram_core.model.aside import is_in_aside
from engram_core.model.session import KeptTurn, Session
from engram_core.model.transcript import Cursor, Record, Speech
from engram_core.redaction.redactor import Redactor
from engram_core.store import conversation, facts
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.strings import clip_middle, storable

if TYPE_CHECKING:
    from engram_core.model.memory import Memory

_LONGEST_TURN = 20_000  # more is a pasted file or log
_LONGEST_UUID = 100


def turn_in(record: Record, session: int, seq: int, time: float) -> KeptTurn | None:
    """Returns a record's speech as one turn, or None if it has none. The record must be redacted already."""
    speeches = [item for item in record.items if isinstance(item, Speech)]
    if not speeches or record.key is None:
        return None
    text = "\n".join(_kept_text(speech) for speech in speeches).strip()
    if not text:
        return None
    return KeptTurn(
        key=record.key,
        uuid=record.uuid[:_LONGEST_UUID],
        session=session,
        seq=seq,
        time=time,
        voice=speeches[0].voice,
        text=storable(clip_middle(text, _LONGEST_TURN)),
    )


def _kept_text(speech: Speech) -> str:
    """Returns the speech with a label before whatever in it is not the speaker's own."""
    text = speech.text.strip()
    if speech.scripted:
        text = f"[script] {text}"
    if speech.pasted:
        text = f"{text}\n[pasted] {speech.pasted}"
    return text


def keep_earlier(db: Connection, session: Session, redact: Redactor, transcript: Path) -> None:
    """Keeps the turns that were read while the setting was off.

    A forgotten memory's words are no longer known, so they cannot be cut out. Instead, a turn stays out if it
    was the memory's evidence, or if it came before the last time that anything of this session was forgotten.
    """
    from engram_core.store import memories

    forgotten = memories.forgotten(db)
    forgotten_evidence: set[str] = set()
    for memory in forgotten:
        forgotten_evidence.update(memory.evidence)
    forgotten_at = last_forgotten_at(db, session, forgotten)
    last_at = facts.load(db, session.n).last_at

    excerpt = Excerpter(session.root, redact, open_calls={})
    in_aside = False
    for raw_batch in agents.get(session.agent).transcripts().read(transcript, Cursor()):
        batch = excerpt(raw_batch)
        with transaction(db):
            for record in batch.records:
                in_aside = is_in_aside(record, in_aside)
                when = min(record.time or last_at, last_at)
                is_forgotten = when < forgotten_at or f"turn:{record.key}" in forgotten_evidence
                if not in_aside and not is_forgotten:
                    _keep_if_missing(db, session, record, when)


def last_forgotten_at(db: Connection, session: Session, forgotten: list[Memory]) -> float:
    """Returns when anything of this session was last forgotten, or 0."""
    from engram_core.store import forgetting  # reading a turn does not need it

    times = [memory.time for memory in forgotten if memory.session == session.id]
    return max([*times, forgetting.scrubbed_at(db, session.n)])


def _keep_if_missing(db: Connection, session: Session, record: Record, when: float) -> None:
    if record.key is None:
        return
    seq = facts.seq_of_record(db, record.key, session.n)
    if not seq or conversation.has(db, record.key):
        return
    if turn := turn_in(record, session.n, seq, when):
        conversation.add(db, turn)
