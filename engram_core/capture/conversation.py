"""Keeps a session's prompts and replies for search, where `keep_conversation` is on."""

from pathlib import Path

from engram_core import agents
from engram_core.capture.excerpts import Excerpter
from engram_core.model.session import KeptTurn, Session
from engram_core.model.transcript import HUMAN_VOICES, Cursor, Mark, Record, Speech
from engram_core.redaction.redactor import Redactor
from engram_core.store import conversation, facts, forgetting, memories
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.strings import clip_middle, storable

_LONGEST_TURN = 20_000  # more is a pasted file or log


def turns_in(record: Record, session: int, seq: int, time: float) -> list[KeptTurn]:
    """One or none, of a record that is redacted already."""
    speeches = [item for item in record.items if isinstance(item, Speech)]
    text = "\n".join(speech.text.strip() for speech in speeches).strip()
    if not text or record.key is None:
        return []
    text = storable(clip_middle(text, _LONGEST_TURN))
    return [KeptTurn(record.key, record.uuid[:100], session, seq, time, speeches[0].voice, text)]


def keep_earlier(db: Connection, session: Session, redact: Redactor, transcript: Path) -> None:
    """The turns that were read while the setting was off.

    A forgotten memory's words are no longer known, so the sessions that had them stay out.
    """
    forgotten = memories.forgotten(db)
    barred = {entry for memory in forgotten for entry in memory.evidence}
    since = max((memory.time for memory in forgotten if memory.session == session.id), default=0)
    since = max(since, forgetting.scrubbed_at(db, session.n))
    last_at, in_aside = facts.load(db, session.n).last_at, False
    batches = agents.get(session.agent).transcripts().read(transcript, Cursor())
    for batch in map(Excerpter(session.root, redact, {}), batches):
        with transaction(db):
            for record in batch.records:
                in_aside |= Mark("aside") in record.items
                in_aside &= not any(isinstance(i, Speech) and i.voice in HUMAN_VOICES for i in record.items)
                when, key = min(record.time or last_at, last_at), record.key
                if key is None or in_aside or when < since or f"turn:{key}" in barred:
                    continue
                if (seq := facts.seq_of_record(db, key, session.n)) and not conversation.has(db, key):
                    for turn in turns_in(record, session.n, seq, when):
                        conversation.add(db, turn)
