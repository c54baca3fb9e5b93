"""Reads the part of a session that no digest has read, and decides whether it is worth a model call.

The turns' words come from the transcript, as the store does not keep them.
"""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from engram_core import agents
from engram_core.digest.forms import read_answers
from engram_core.digest.outcomes import read_outcomes
from engram_core.model.aside import is_in_aside
from engram_core.model.session import Facts, Session, Step, Turn
from engram_core.model.transcript import Cursor, Record, Speech, is_interrupted
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts as stored_facts
from engram_core.store import projects, step_log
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
    spoken = _read_speech(session, Cursor(facts.digested_offset, facts.digested_check, end.bookmarks))
    turns = _turns_in(db, session, facts, spoken, redact)
    steps = _read_steps(db, session, facts, redact)
    undigested = Undigested(session=session, facts=facts, turns=turns, steps=steps, end=end)
    # A turn that is still running may yet go into an excluded repository, so it waits for the next digest.
    has_grown_since = spoken.offset > end.offset
    if projects.excluded(db) and (has_grown_since or _is_in_mid_turn(session, spoken.last_prompts)):
        undigested = _without_last_turn(db, undigested, spoken.last_prompts)
    return _with_outcomes(db, undigested, spoken.start, redact)


def _with_outcomes(db: Connection, undigested: Undigested, start: int, redact: Redactor) -> Undigested:
    outcomes = read_outcomes(db, undigested.session, undigested.facts, start, undigested.end, redact)
    answers = read_answers(db, undigested.session, undigested.facts, redact)
    turns = sorted([*undigested.turns, *outcomes.turns, *answers], key=lambda turn: turn.seq)
    if turns:
        turns = outcomes.options_chosen_by(turns[0], redact) + turns
    steps = [outcomes.settled(step) for step in undigested.steps]
    return dataclasses.replace(undigested, turns=turns, steps=steps)


@dataclass
class _Spoken:
    """What a transcript holds from where the last digest ended."""

    records: list[Record]  # those with speech in them, bar asides
    folders: dict[int | None, set[str]]  # by a record's key: the working folders of its whole turn
    # The last turn's, after those of the interrupted turns that it continues.
    last_prompts: list[Record] = field(default_factory=list)
    start: int = 0  # before where that digest ended, if the transcript has been rewritten
    offset: int = 0  # where it ends


def _read_speech(session: Session, start: Cursor) -> _Spoken:
    spoken = _Spoken(records=[], folders={}, start=start.offset)
    path = Path(session.transcript)
    reader = agents.get(session.agent).transcripts()
    transcript_exists = any(reader.stamp(path))
    if not transcript_exists:
        return spoken
    in_aside = False
    interrupted = False
    folders_of_turn: set[str] = set()
    for batch in reader.read(path, start):
        spoken.offset = batch.cursor.offset
        for record in batch.records:
            if record.key is not None:
                spoken.start = min(spoken.start, record.offset)
            if record.opens_turn:
                if not interrupted:
                    spoken.last_prompts = []
                spoken.last_prompts.append(record)
                folders_of_turn = set()
            if record.cwd:
                folders_of_turn.add(record.cwd)
            interrupted = is_interrupted(record, interrupted)
            in_aside = is_in_aside(record, in_aside)
            if not in_aside and any(isinstance(item, Speech) for item in record.items):
                spoken.records.append(record)
                spoken.folders[record.key] = folders_of_turn
    return spoken


def _turns_in(
    db: Connection, session: Session, facts: Facts, spoken: _Spoken, redact: Redactor
) -> list[Turn]:
    turns_by_seq: dict[int, Turn] = {}  # a transcript can hold a record twice
    for record in spoken.records:
        if record.key is None:
            continue
        first_seq = stored_facts.seq_of_record(db, record.key, session.n)
        if not first_seq:  # it is another session's, was left out, or has not been ingested
            continue
        if not facts.digested_seq < first_seq <= facts.seq:
            continue
        when = min(record.time or facts.last_at, facts.last_at)
        for seq, item in enumerate(record.items, start=first_seq):
            if not isinstance(item, Speech):
                continue
            # Even a turn that is not sent is redacted, so that later echoes of its secrets are masked.
            item.pasted = redact.ends(item.pasted).strip()
            item.text = redact.ends(item.text).strip()
            if item.request and when >= session.send_from:
                turns_by_seq[seq] = Turn(
                    seq=seq,
                    key=record.key,
                    time=when,
                    voice=item.voice,
                    text=item.text,
                    own_words=item.own_words,
                    pasted=item.pasted,
                    scripted=item.scripted,
                    folders=frozenset(spoken.folders[record.key]),
                )
    return list(turns_by_seq.values())


def _is_in_mid_turn(session: Session, last_prompts: list[Record]) -> bool:
    if session.ended_at is not None:
        return False
    written_at = last_prompts[-1].time if last_prompts else None
    return max(session.prompted_at, written_at or 0) > session.stopped_at


def _without_last_turn(db: Connection, undigested: Undigested, last_prompts: list[Record]) -> Undigested:
    facts = undigested.facts
    last_seq = facts.digested_seq  # without a prompt, all is the remainder of a turn
    keys = [prompt.key for prompt in last_prompts if prompt.key is not None]
    if keys:
        seqs = (stored_facts.seq_of_record(db, key, undigested.session.n) for key in keys)
        prompt_seq = min(filter(None, seqs), default=0)
        if not prompt_seq or prompt_seq > facts.seq:  # none of that turn is here
            return undigested
        last_seq = max(last_seq, prompt_seq - 1)

    turns = [turn for turn in undigested.turns if turn.seq <= last_seq]
    steps = [step for step in undigested.steps if step.seq <= last_seq]
    earlier_facts = dataclasses.replace(
        facts,
        seq=last_seq,
        last_at=max((turn.time for turn in turns), default=facts.first_at),
        todos=facts.todos if facts.todos_seq <= last_seq else {},
    )
    start = Cursor(facts.digested_offset, facts.digested_check, undigested.end.bookmarks)
    return Undigested(undigested.session, earlier_facts, turns, steps, end=start)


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
        return bool(turn.pasted) or not is_greeting(turn.text)
    return bool(turn.pasted) or not is_small_talk(turn.text)
