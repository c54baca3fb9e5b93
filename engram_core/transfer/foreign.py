"""Other tools' memories, as notes to be stored. None has the user's own words, so none is a preference."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from engram_core import limits
from engram_core.errors import EngramError
from engram_core.model.memory import Handoff, Memory, MemoryKind, topic_of, words_evidence
from engram_core.redaction.redactor import Redactor
from engram_core.store import changelog, claude_engram, handoffs, index, indexing, memories
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, fingerprint, one_line, storable, text_hash


@dataclass(frozen=True)
class ForeignMemory:
    source: str  # the same while it is the same note, whatever its text
    text: str
    origin: str
    time: float
    slug: str | None  # its project's folder of transcripts; "" for a global one; None if unknown
    kind: MemoryKind = "fact"
    topic: str = ""
    tags: list[str] = field(default_factory=list)
    strength: int = 1
    is_handoff: bool = False
    branch: str = ""


def from_claude_engram(path: Path) -> list[ForeignMemory]:
    return [_note_of(row, path) for row in claude_engram.rows(path)]


def _note_of(row: claude_engram.Row, path: Path) -> ForeignMemory:
    where, topic, text = f"{path}, {row.table} row {row.id}", row.topic or "", row.content or ""
    limits.check(f"{where}: the memory", text, limits.MEMORY)
    time = path.stat().st_mtime
    if row.created_at:
        try:
            time = datetime.fromisoformat(row.created_at).replace(tzinfo=UTC).timestamp()
        except ValueError:
            cause = f"{clip(row.created_at, 40)!r} is not a time"
            raise EngramError(f"{where}: {cause}; correct that row") from None
    if is_handoff := topic.startswith("handoff_"):
        slug = row.project or topic.removeprefix("handoff_")
    else:
        slug = "" if row.is_durable else row.project or ""
    return ForeignMemory(
        f"{row.table} {topic} {text}", text, "claude-engram", max(time, 1), slug,
        kind="decision" if row.table == "facts" else "fact",
        topic=topic if row.table == "memories" else "",
        strength=max(row.exposure_count or 1, 1),
        is_handoff=is_handoff,
        branch=row.branch or "",
    )  # fmt: skip


def store(
    db: Connection, notes: Iterable[ForeignMemory], project_of: Callable[[str | None], str], redact: Redactor
) -> Counter[str]:
    """Counts what was new, by type, and what was known."""
    indexing.catch_up(db)
    barred = {entry for memory in memories.forgotten(db) for entry in memory.evidence}
    counts, seen = Counter[str](), set[tuple[str, str]]()
    for note in notes:
        text = redact(storable(note.text)).strip()
        if not one_line(text):
            continue
        project, hashed = project_of(note.slug), text_hash(text)
        note_id = fingerprint(f"{note.origin} {project} {note.source}")[:12]
        if note.is_handoff:
            is_new = _store_handoff(db, note, note_id, project, text)
        else:
            is_known = (
                words_evidence(text) in barred
                or (project, hashed) in seen
                or index.same_text(db, project, hashed)
            )
            is_new = not is_known and _store_memory(db, note, note_id, project, text, redact)
            seen.add((project, hashed))
        counts["known" if not is_new else "handoffs" if note.is_handoff else "memories"] += 1
    return counts


def _store_handoff(db: Connection, note: ForeignMemory, note_id: str, project: str, text: str) -> bool:
    if handoffs.get(db, note_id):
        return False
    branch = one_line(note.branch)
    handoffs.add(
        db, Handoff(note_id, project, note.origin, "", branch, "", "", "", text, True, note.time, note.time)
    )
    return True


def _store_memory(
    db: Connection, note: ForeignMemory, note_id: str, project: str, text: str, redact: Redactor
) -> bool:
    """A note that has changed updates its memory, unless the user has changed that too."""
    old, evidence = memories.get(db, note_id), [words_evidence(text)]
    was_undone = old and old.state == "retracted" and changelog.history(db, note_id)[-1].action == "undo"
    if old and not was_undone and (old.state != "active" or old.edited_at or old.evidence == evidence):
        return False
    if old:
        memories.update(db, note_id, text=text, time=note.time, evidence=evidence, state="active")
        return True
    topic, *tags = (
        clip(one_line(redact(storable(label))), limits.LABEL) for label in (note.topic, *note.tags)
    )
    memory = Memory(
        note_id, note.kind, project, topic_of(topic), text, "", note.origin, "", note.time, evidence,
        tags=list(dict.fromkeys(filter(None, tags)))[: limits.LABELS], strength=min(note.strength, 1000),
    )  # fmt: skip
    memories.add(db, memory)
    return True
