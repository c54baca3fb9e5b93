"""Takes back what the user has rewound after it was read."""

from engram_core.capture.excerpts import LONGEST_REQUEST, reply_excerpt
from engram_core.model.session import Facts
from engram_core.model.transcript import Record, Speech, Withdrawal
from engram_core.store import conversation, step_log
from engram_core.store.connection import Connection
from engram_core.store.facts import seq_of_record
from engram_core.text.strings import clip, clip_middle, one_line


def take_back(db: Connection, facts: Facts, records: list[Record]) -> None:
    """A revised transcript is read from its start, so what was said before is among the records."""
    withdrawn = (record.key for record in records if record.items and isinstance(record.items[0], Withdrawal))
    seqs = [seq for key in withdrawn if key and (seq := seq_of_record(db, key, facts.session))]
    if seqs:
        facts.prompts -= step_log.drop_prompts(db, facts.session, set(seqs))
    for seq in seqs:
        conversation.drop(db, facts.session, seq)
        if seq == facts.edit_request_seq:
            facts.edit_request, facts.edit_request_seq = "", 0
        if seq == facts.request_seq:
            if facts.title_rank == 1 and facts.title == clip(facts.request, 100):
                facts.title, facts.title_rank = "", 0
            said, facts.request_seq = _last_before(db, facts.session, seq, "prompt", records)
            facts.request = clip_middle(one_line(said), LONGEST_REQUEST)
        if seq == facts.reply_seq:
            said, facts.reply_seq = _last_before(db, facts.session, seq, "reply", records)
            facts.reply = reply_excerpt(said)


def _last_before(
    db: Connection, session: int, seq: int, voice: str, records: list[Record]
) -> tuple[str, int]:
    for record in reversed(records):
        said = next(iter(record.items), None)
        if record.key is not None and isinstance(said, Speech) and said.voice == voice:
            own = seq_of_record(db, record.key, session) or seq
            if own < seq:
                return said.text, own
    return "", 0
