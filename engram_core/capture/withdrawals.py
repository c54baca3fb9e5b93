"""Takes out of a session what the user has rewound after it was read."""

from typing import NamedTuple

from engram_core.capture.excerpts import LONGEST_TITLE, reply_excerpt, request_excerpt
from engram_core.capture.tally import REQUEST_TITLE_RANK
from engram_core.model.session import Facts
from engram_core.model.transcript import Record, Speech, Voice, Withdrawal
from engram_core.store import conversation, step_log
from engram_core.store.connection import Connection
from engram_core.store.facts import seq_of_record
from engram_core.text.strings import clip, one_line


class _EarlierSpeech(NamedTuple):
    text: str
    seq: int


def apply_withdrawals(db: Connection, facts: Facts, records: list[Record]) -> None:
    """Drops the withdrawn turns from the store and from `facts`, where the turns before take their place.

    A revised transcript is read again from its start, so those earlier turns are among the records.
    """
    seqs = _withdrawn_seqs(db, facts.session, records)
    if not seqs:
        return
    facts.prompts -= step_log.drop_prompts(db, facts.session, set(seqs))
    for seq in seqs:
        conversation.drop(db, facts.session, seq)
        if seq == facts.edit_request_seq:
            facts.edit_request = ""
            facts.edit_request_seq = 0
        if seq == facts.request_seq:
            _withdraw_request(db, facts, records)
        if seq == facts.reply_seq:
            _withdraw_reply(db, facts, records)


def _withdrawn_seqs(db: Connection, session: int, records: list[Record]) -> list[int]:
    """Returns the positions of the withdrawn records that the session has read."""
    seqs = []
    for record in records:
        if record.items and isinstance(record.items[0], Withdrawal) and record.key:
            seq = seq_of_record(db, record.key, session)
            if seq:
                seqs.append(seq)
    return seqs


def _withdraw_request(db: Connection, facts: Facts, records: list[Record]) -> None:
    if facts.title_rank == REQUEST_TITLE_RANK and facts.title == clip(facts.request, LONGEST_TITLE):
        facts.title = ""
        facts.title_rank = 0
    earlier = _last_speech(db, facts.session, records, "prompt", before=facts.request_seq)
    facts.request = request_excerpt(one_line(earlier.text))
    facts.request_seq = earlier.seq


def _withdraw_reply(db: Connection, facts: Facts, records: list[Record]) -> None:
    earlier = _last_speech(db, facts.session, records, "reply", before=facts.reply_seq)
    facts.reply = reply_excerpt(earlier.text)
    facts.reply_seq = earlier.seq


def _last_speech(
    db: Connection, session: int, records: list[Record], voice: Voice, before: int
) -> _EarlierSpeech:
    """Returns the session's last speech in this voice before a position, or an empty one."""
    for record in reversed(records):
        if record.key is None or not record.items:
            continue
        item = record.items[0]
        if isinstance(item, Speech) and item.voice == voice:
            seq = seq_of_record(db, record.key, session)
            if seq and seq < before:
                return _EarlierSpeech(item.text, seq)
    return _EarlierSpeech(text="", seq=0)
