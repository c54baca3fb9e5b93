"""Reads the part of a session that no digest has read, and decides whether it is worth a model call.

The turns' words come from the transcript, as the store does not keep them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from engram_core import agents
from engram_core.model.aside import is_in_aside
from engram_core.model.session import Facts, Session, Step, Turn
from engram_core.model.transcript import Cursor, Record, Speech
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts as stored_facts
from engram_core.store import step_log
from engram_core.store.connection import Connection
from engram_core.text.smalltalk import is_greeting, is_small_talk
from engram_core.text.strings import storable

_MOST_STEPS = 5000


@dataclass(frozen=True)
class Undigested:
    """The redacted turns and steps of a session since its last digest."""

    session: Session
    facts: Facts  # as they stood at the last of these turns
    turns: list[Turn]
    steps: list[Step]
    end: Cursor  # where in the transcript the next digest starts


def read_undigested(db: Connection, session: Session, redact: Redactor) -> Undigested:
    # The cursor is read before the facts: should an ingest run in between, the next digest starts early,
    # which loses nothing.
    end = stored_facts.cursor_of(db, storable(str(Path(session.transcript))))
    facts = stored_facts.load(db, session.n)
    turns = _read_turns(db, session, facts, redact)
    steps = _read_steps(db, session, facts, redact)
    return Undigested(session=session, facts=facts, turns=turns, steps=steps, end=end)


def _read_turns(db: Connection, session: Session, facts: Facts, redact: Redactor) -> list[Turn]:
    turns_by_seq: dict[int, Turn] = {}  # a transcript can hold a record twice
    for record in _records_with_speech(session, facts):
        if record.key is None:
            continue
        first_seq = stored_facts.seq_of_record(db, record.key, session.n)
        if first_seq is None:  # it is another session's, or has not been ingested
            continue
        if not facts.digested_seq < first_seq <= facts.seq:
            continue
        when = min(record.time or facts.last_at, facts.last_at)
        for seq, item in enumerate(record.items, start=first_seq):
            if not isinstance(item, Speech):
                continue
            # Even a turn that is not sent is redacted, so that later echoes of its secrets are masked.
            text = redact.ends(item.text).strip()
            if text and when >= session.send_from:
                turns_by_seq[seq] = Turn(seq=seq, key=record.key, time=when, voice=item.voice, text=text)
    return list(turns_by_seq.values())


def _records_with_speech(session: Session, facts: Facts) -> Iterator[Record]:
    """Yields the records with speech in them, from where the last digest ended. Asides stay out."""
    path = Path(session.transcript)
    reader = agents.get(session.agent).transcripts()
    transcript_exists = any(reader.stamp(path))
    if not transcript_exists:
        return
    in_aside = False
    for batch in reader.read(path, Cursor(facts.digested_offset, facts.digested_check)):
        for record in batch.records:
            in_aside = is_in_aside(record, in_aside)
            if not in_aside and any(isinstance(item, Speech) for item in record.items):
                yield record


def _read_steps(db: Connection, session: Session, facts: Facts, redact: Redactor) -> list[Step]:
    steps = []
    for step in step_log.read(db, session.n, after=facts.digested_seq, last=_MOST_STEPS):
        if step.seq <= facts.seq and step.time >= session.send_from:
            # Redacted again, as a secret may have been named, or a pattern added, since the step was stored.
            steps.append(replace(step, target=redact(step.target), error=redact(step.error)))
    return steps


def is_worth_a_call(undigested: Undigested, reason: str) -> bool:
    """Returns whether a digest could learn anything. `reason` is what the digest was queued for."""
    facts = undigested.facts
    if not undigested.turns or _is_a_scripts_question(undigested.session, facts):
        return False
    if any(step.tool for step in undigested.steps):
        return True

    human_turns = [turn for turn in undigested.turns if turn.human]
    if any(_says_something(turn, facts) for turn in human_turns):
        return True
    if human_turns:
        return reason == "prompt"  # the digest that is due every so many prompts
    # A recap alone is already in the draft; an answer that came after the last digest is not.
    return bool(facts.request) and any(turn.voice != "recap" for turn in undigested.turns)


def _is_a_scripts_question(session: Session, facts: Facts) -> bool:
    """Returns whether the session is one unattended question, which leaves no work to carry on from."""
    return not session.attended and not facts.edits and facts.prompts < 2


def _says_something(turn: Turn, facts: Facts) -> bool:
    if facts.request:  # a "yes" counts once there is something to agree to
        return not is_greeting(turn.text)
    return not is_small_talk(turn.text)
