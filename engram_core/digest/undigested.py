"""The part of a session that no digest has read. Its words come from the transcript, as none are stored."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from engram_core import agents
from engram_core.model.session import Facts, Session, Step, Turn
from engram_core.model.transcript import HUMAN_VOICES, Cursor, Mark, Speech
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts as stored
from engram_core.store import step_log
from engram_core.store.connection import Connection
from engram_core.text.smalltalk import is_greeting, is_small_talk
from engram_core.text.strings import storable


@dataclass(frozen=True)
class Undigested:
    session: Session
    facts: Facts  # as they stood at its end
    turns: list[Turn]
    steps: list[Step]
    end: Cursor


def read_undigested(db: Connection, session: Session, redact: Redactor) -> Undigested:
    path, reader = Path(session.transcript), agents.get(session.agent).transcripts()
    # The cursor is read first: should an ingest run in between, the next stretch starts early, not late.
    end = stored.cursor_of(db, storable(str(path)))
    facts = stored.load(db, session.n)
    turns: dict[int, Turn] = {}
    start = Cursor(facts.digested_offset, facts.digested_check)
    in_aside = False
    for batch in reader.read(path, start) if any(reader.stamp(path)) else ():
        for record in batch.records:
            speeches = [(i, item) for i, item in enumerate(record.items) if isinstance(item, Speech)]
            in_aside |= Mark("aside") in record.items
            in_aside &= not any(speech.voice in HUMAN_VOICES for _, speech in speeches)
            if not speeches or record.key is None or in_aside:
                continue
            first = stored.seq_of_record(db, record.key, session.n)
            if first is None or not facts.digested_seq < first <= facts.seq:
                continue
            when = min(record.time or facts.last_at, facts.last_at)
            for index, speech in speeches:
                if (text := redact.ends(speech.text).strip()) and when >= session.send_from:
                    turns[first + index] = Turn(first + index, record.key, when, speech.voice, text)
    steps = [
        # Again, as a secret may have been named, or a pattern added, since the step was stored.
        replace(step, target=redact(step.target), error=redact(step.error))
        for step in step_log.read(db, session.n, facts.digested_seq, 5000)
        if step.seq <= facts.seq and step.time >= session.send_from
    ]
    return Undigested(session, facts, list(turns.values()), steps, end)


def could_matter(session: Session, facts: Facts) -> bool:
    """An unattended run is usually a script's question, not work to carry on from."""
    return session.attended or facts.edits > 0 or facts.prompts >= 2


def is_worth_a_call(undigested: Undigested, reason: str) -> bool:
    said = [turn for turn in undigested.turns if turn.human]
    if not undigested.turns or not could_matter(undigested.session, undigested.facts):
        return False
    is_idle = (
        is_greeting if undigested.facts.request else is_small_talk
    )  # a "yes" needs something to agree to
    if any(step.tool for step in undigested.steps) or not all(is_idle(turn.text) for turn in said):
        return True
    if said:
        return reason == "prompt"
    # A recap alone is already in the draft; an answer that came after the last digest is not.
    return bool(undigested.facts.request) and any(turn.voice != "recap" for turn in undigested.turns)
