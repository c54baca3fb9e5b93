"""Places the answers to MCP forms among a session's undigested turns.

An answer is evidence, but not the user's own words: the server wrote the question, the choices and the
defaults, and another hook may have filled the form in. It has the key of the record that it followed, and
is read only if that counts, so it is left out along with an excluded or abandoned turn.
"""

from collections.abc import Iterable
from pathlib import Path

from engram_core import agents
from engram_core.model.parts import agents_id
from engram_core.model.session import Facts, Session, Turn
from engram_core.model.transcript import Cursor, Record, ToolCall
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts as stored_facts
from engram_core.store import form_answers, handoffs
from engram_core.store.connection import Connection
from engram_core.store.form_answers import Answer

_MCP_TOOL = "mcp__"


def is_digested(db: Connection, session: Session, answer: Answer) -> bool:
    digest = handoffs.latest_of(db, session)
    return digest is not None and bool(answer.time <= digest.as_of)


def read_answers(db: Connection, session: Session, facts: Facts, redact: Redactor) -> list[Turn]:
    answers = [
        answer
        for answer in form_answers.waiting(db.folder, agents_id(session.id))
        if _is_due(session, facts, answer) and not is_digested(db, session, answer)
    ]
    path = Path(session.transcript)
    reader = agents.get(session.agent).transcripts()
    if not answers or facts.seq <= facts.digested_seq or not any(reader.stamp(path)):
        return []

    followed = _last_before(reader.outline(path, Cursor()), answers)
    for file in reader.subagent_files(path):
        for answer, record in _last_before(reader.outline(file, Cursor()), answers).items():
            if _calls_a_server(record) and not _seq_of(db, session, record):
                followed.pop(answer, None)  # it was asked for a subagent of a turn that is left out

    turns = []
    for answer, record in followed.items():
        seq = _seq_of(db, session, record)
        if record.key is not None and 0 < seq <= facts.seq:
            when = min(answer.time, facts.last_at)
            folders = frozenset([record.cwd] if record.cwd else [])
            seq = max(seq, facts.digested_seq + 1)
            turns.append(Turn(seq, record.key, when, "form", redact(answer.text), folders=folders))
    return turns


def _is_due(session: Session, facts: Facts, answer: Answer) -> bool:
    is_reached = answer.time <= facts.last_at or session.ended_at is not None
    return bool(is_reached and answer.time >= session.send_from)


def _last_before(records: Iterable[Record], answers: list[Answer]) -> dict[Answer, Record]:
    followed = {}
    for record in records:
        if record.key is not None and record.items and record.time:
            followed.update({answer: record for answer in answers if record.time <= answer.time})
    return followed


def _calls_a_server(record: Record) -> bool:
    return any(isinstance(item, ToolCall) and item.tool.startswith(_MCP_TOOL) for item in record.items)


def _seq_of(db: Connection, session: Session, record: Record) -> int:
    """Returns 0 for a record that does not count."""
    if record.key is None:
        return 0
    return stored_facts.seq_of_record(db, record.key, session.n) or 0
