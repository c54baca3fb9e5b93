"""Keeps the search index in step with what it is derived from.

Triggers note every change in `index_due`, so no write path can miss the index.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import msgspec

from engram_core.model.memory import USER, Handoff
from engram_core.model.pattern import Pattern
from engram_core.model.transcript import HUMAN_VOICES
from engram_core.store import (
    conversation,
    facts,
    handoffs,
    index,
    memories,
    projects,
    resume,
    sessions,
    step_log,
)
from engram_core.store.connection import Connection
from engram_core.store.database import column, transaction
from engram_core.text import terms
from engram_core.text.strings import clip_middle, text_hash

_REACH, _NEIGHBOUR = 2, 400  # turns on each side, and characters of each
_MOST_FILES = 200


@dataclass(slots=True)
class _Entry:
    id: str
    kind: str
    project: str
    time: float
    text: str
    agent: str = ""
    session: str = ""
    turn: str = ""
    speaker: str = ""
    pinned: bool = False
    strength: int = 1
    state: str = "active"
    labels: str = ""
    answered: str = ""
    context: str = ""
    tags: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


def catch_up(db: Connection) -> None:
    if not index.is_behind(db):
        return
    with transaction(db):
        due = dict.fromkeys(db.execute("SELECT source, ref FROM index_due ORDER BY rowid"))
        for key in [int(ref) for source, ref in due if source == "conversation"]:
            due |= {("conversation", str(turn.key)): None for turn in conversation.around(db, key, _REACH)}
        hidden = projects.hidden(db)
        for source, ref in due:
            entry = _BUILDERS[source](db, ref)
            _replace(db, source, ref, entry if entry and entry.project not in hidden else None)
        db.execute("DELETE FROM index_due")


def purge(db: Connection) -> None:
    """FTS5 only marks a deleted text's terms, and keeps them until its segments are merged."""
    with transaction(db):
        catch_up(db)
        db.execute("INSERT INTO search (search) VALUES ('optimize')")


def start_over(db: Connection) -> None:
    """Makes the tables anew, as a damaged one cannot be emptied. Vectors follow when the worker next runs."""
    (create,) = column(db, "SELECT sql FROM sqlite_master WHERE name = 'search'")
    db.execute("DROP TABLE search")
    db.execute(create)
    for table in ("documents", "labels", "vectors"):
        db.execute(f"DELETE FROM {table}")
    for table in ("memories", "handoffs", "resume_points", "patterns"):
        db.execute(f"UPDATE {table} SET project = project")  # for its trigger
    db.execute("UPDATE turns SET seq = seq")


def _replace(db: Connection, source: str, ref: str, entry: _Entry | None) -> None:
    hashed = text_hash(entry.text) if entry else ""
    query = "SELECT n, text_hash FROM documents INDEXED BY documents_by_ref WHERE ref = ? AND source = ?"
    n, old_hash = db.execute(query, (ref, source)).fetchone() or (None, "")
    if n:
        db.execute("DELETE FROM search WHERE rowid = ?", (n,))
        for table in ("documents", "labels", *["vectors"] * (old_hash != hashed)):
            db.execute(f"DELETE FROM {table} WHERE n = ?", (n,))
    if entry is None:
        return
    about = (entry.id, entry.kind, entry.project, entry.agent, entry.session, entry.turn, entry.speaker)
    row = (n, source, ref, *about, entry.time, entry.pinned, entry.strength, entry.state, hashed)
    n = db.execute(f"INSERT INTO documents VALUES ({', '.join('?' * len(row))})", row).lastrowid
    labels = " ".join([entry.labels, *entry.tags, *entry.files])
    columns = [" ".join(terms.of_text(text)) for text in (entry.text, labels, entry.answered, entry.context)]
    db.execute(
        "INSERT INTO search (rowid, words, labels, answered, context, text) VALUES (?, ?, ?, ?, ?, ?)",
        (n, *columns, entry.text),
    )
    named = {*(("tag", tag.casefold()) for tag in entry.tags), *(("file", path) for path in entry.files)}
    db.executemany("INSERT INTO labels VALUES (?, ?, ?)", [(n, *label) for label in named])


def _memory(db: Connection, ref: str) -> _Entry | None:
    memory = memories.get(db, ref)
    if memory is None or memory.state in ("forgotten", "shared"):
        return None
    return _Entry(
        memory.id, memory.kind, memory.project, memory.time, memory.text, memory.origin, memory.session,
        pinned=memory.pinned,
        strength=memory.strength,
        state=memory.state,
        labels=memory.topic,
        tags=memory.tags,
        files=memory.files,
    )  # fmt: skip


def _handoff(db: Connection, ref: str) -> _Entry | None:
    handoff = handoffs.get(db, ref)
    if handoff is None or handoff.state == "forgotten":
        return None
    return _Entry(
        handoff.id, "handoff", handoff.project, handoff.as_of, _told(handoff), handoff.agent, handoff.session,
        state=handoff.state,
        labels=handoff.branch,
        context=_date(handoff.as_of),
    )  # fmt: skip


def _told(handoff: Handoff) -> str:
    bullets = () if handoff.is_note else (handoff.status, handoff.last_change, handoff.next)
    return _joined(handoff.text, *bullets)


def _session(db: Connection, ref: str) -> _Entry | None:
    point = resume.point_of(db, int(ref))
    if point is None:
        return None
    session, title = sessions.get(db, int(ref)), facts.load(db, int(ref)).title
    bullets = (point["status"], point["last_change"], point["next"])
    return _Entry(
        session.id, "session", session.project, point["as_of"], _joined(title, *bullets),
        session.agent, session.id,
        labels=point["branch"],
        context=_date(point["as_of"]),
        files=step_log.edited_files(db, session.n)[:_MOST_FILES],
    )  # fmt: skip


def _pattern(db: Connection, ref: str) -> _Entry | None:
    query = (
        "SELECT body, (project, kind, key) IN dismissals FROM patterns WHERE (project, kind, key) = (?, ?, ?)"
    )
    for body, dismissed in db.execute(query, ref.split("/")):
        pattern = msgspec.json.decode(body, type=Pattern)
        return _Entry(
            pattern.id, "pattern", pattern.project, pattern.last, pattern.summary,
            state="dismissed" if dismissed else "active",
            labels=" ".join([pattern.kind, *(fix.target for fix in pattern.fixes)]),
            files=pattern.files,
        )  # fmt: skip
    return None


def _turn(db: Connection, ref: str) -> _Entry | None:
    """An answer often repeats no word of its question, so the turns around it count a little."""
    near = conversation.around(db, int(ref), _REACH)
    turn = next((each for each in near if each.key == int(ref)), None)
    if turn is None:
        return None
    session, place = sessions.get(db, turn.session), near.index(turn)
    others = [clip_middle(each.text, _NEIGHBOUR) for each in near if each is not turn]
    return _Entry(
        turn.id, "conversation", session.project, turn.time, turn.text, session.agent, session.id, turn.uuid,
        speaker=USER if turn.voice in HUMAN_VOICES else session.agent,
        labels=_date(turn.time),
        answered=others.pop(place - 1) if place else "",
        context=" ".join(others),
    )  # fmt: skip


def _date(moment: float) -> str:
    return time.strftime("%d %B %Y", time.localtime(moment)).lstrip("0")


def _joined(*parts: str) -> str:
    return " · ".join(dict.fromkeys(filter(None, parts)))


_BUILDERS: dict[str, Callable[[Connection, str], _Entry | None]] = {
    "memory": _memory,
    "handoff": _handoff,
    "session": _session,
    "pattern": _pattern,
    "conversation": _turn,
}


def unembedded(db: Connection, most: int) -> list[int]:
    """Newest first."""
    query = "SELECT n FROM documents WHERE n NOT IN (SELECT n FROM vectors) ORDER BY n DESC LIMIT ?"
    return column(db, query, (most,))


def save_vectors(db: Connection, made: Iterable[tuple[int, str, bytes]]) -> None:
    """Each with the text that it was made from, which may have been changed or forgotten meanwhile."""
    query = "INSERT OR REPLACE INTO vectors SELECT n, ? FROM documents WHERE n = ? AND text_hash = ?"
    with transaction(db):
        db.executemany(query, [(vector, n, text_hash(text)) for n, text, vector in made])


def use_model(db: Connection, name: str) -> None:
    """One model's vectors mean nothing to another."""
    if column(db, "SELECT value FROM meta WHERE key = 'vectors_by'") != [name]:
        with transaction(db):
            db.execute("DELETE FROM vectors")
            db.execute("INSERT OR REPLACE INTO meta VALUES ('vectors_by', ?)", (name,))
