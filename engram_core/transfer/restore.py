"""Merges an export into the store. The later change of each field wins, and forgetting beats them all."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from engram_core.memories import erase
from engram_core.model import export_lines as lines
from engram_core.model.keys import from_hex
from engram_core.model.memory import Change, Entity, Memory
from engram_core.model.session import KeptTurn
from engram_core.redaction.redactor import Redactor
from engram_core.store import archive, changelog, conversation, forgetting, handoffs, memories, sessions
from engram_core.store.connection import Connection
from engram_core.transfer import check

_PROSE = (
    *("text", "quote", "topic", "tags", "files", "status", "last_change", "next"),
    *("title", "request", "edit_request", "reply", "recap", "snapshot", "steps"),
)


@dataclass
class Restored:
    counts: Counter[str] = field(default_factory=Counter)  # by type, and "known" for what brought nothing new
    sessions: set[int] = field(default_factory=set)  # those that need a new draft
    scrubbed: set[int] = field(default_factory=set)
    has_erased: bool = False


def restore(db: Connection, path: Path, redact: Redactor | None) -> Restored:
    """Of a file that has been verified, inside a transaction."""
    done, forgotten = Restored(), list[tuple[set[str], str]]()
    for _, line in check.read(path):
        if redact:
            line = msgspec.convert(_redacted(msgspec.to_builtins(line), redact), type(line))
        if isinstance(line, lines.Project):
            archive.add_project(db, line)
        elif isinstance(line, lines.Session):
            n = archive.add_session(db, line)
            done.sessions.update(filter(None, [n]))
            done.counts["sessions" if n else "known"] += 1
        elif isinstance(line, lines.Turn):
            done.counts["turns" if _add_turn(db, line) else "known"] += 1
        elif isinstance(line, lines.Memory):
            entity: Entity = "handoffs" if isinstance(line, lines.Handoff) else "memories"
            done.counts[entity if _merge(db, entity, line, done, forgotten) else "known"] += 1
    # Last, as any line of an older export may repeat what has been forgotten here.
    for wordings, said_in in forgotten if done.counts.keys() - {"known"} else ():
        done.scrubbed |= erase.scrub(db, wordings, said_in)
        done.has_erased = True
    return done


def _redacted(value: Any, redact: Redactor, is_prose: bool = False) -> Any:
    if isinstance(value, dict):
        return {name: _redacted(part, redact, name in _PROSE) for name, part in value.items()}
    if isinstance(value, (list, tuple)):
        return [_redacted(part, redact, is_prose) for part in value]
    return redact(value) if is_prose and isinstance(value, str) else value


def _add_turn(db: Connection, line: lines.Turn) -> bool:
    session, key = sessions.find(db, line.agent, line.session), from_hex(line.key)
    if session is None or conversation.has(db, key):
        return False
    conversation.add(db, KeptTurn(key, line.uuid, session.n, line.seq, line.time, line.voice, line.text))
    return True


def _merge(
    db: Connection, entity: Entity, line: lines.Memory, done: Restored, forgotten: list[tuple[set[str], str]]
) -> bool:
    """True if that changed anything."""
    ours = memories.get(db, line.id) if entity == "memories" else handoffs.get(db, line.id)
    theirs = [
        Change(
            e.device,
            e.seq,
            from_hex(e.clock),
            entity,
            line.id,
            e.fields,
            e.batch,
            e.action,
            e.author,
            e.undoes,
            e.follows,
        )
        for e in line.history
    ]
    if ours and ours.state == "forgotten":
        if entity == "memories":
            forgotten.append((forgetting.wordings(theirs), ours.session))
        return False
    is_news = any([changelog.adopt(db, change) for change in theirs])  # noqa: C419 - each must be adopted
    if is_news:
        changelog.set_current(db, entity, line.id, changelog.replay(changelog.history(db, line.id)))
    if ours and line.fields.get("state") == "forgotten":
        done.scrubbed |= (
            erase.erase_memory(db, ours) if isinstance(ours, Memory) else erase.erase_handoff(db, ours)
        )
        done.has_erased = is_news = True
    elif edited := _edited_in_the_file(line, theirs, db):
        changelog.write(db, entity, line.id, edited)
        is_news = True
    if entity == "handoffs" and is_news and (handoff := handoffs.get(db, line.id)):
        done.sessions.update(s.n for s in [sessions.find(db, handoff.agent, handoff.session)] if s)
    return is_news


def _edited_in_the_file(line: lines.Memory, theirs: list[Change], db: Connection) -> dict[str, Any]:
    """The fields that its history does not account for, unless an earlier import has brought them."""
    replayed = {
        "kept_beside": [],
        "team": "",
        "shares": "",
        **changelog.replay(theirs),
    }  # older logs lack those
    edited = {
        name: value for name, value in line.fields.items() if name not in replayed or replayed[name] != value
    }
    is_old = edited and any(edited == change.fields for change in changelog.history(db, line.id))
    return {} if is_old else edited
