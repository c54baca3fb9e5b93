"""Stores other tools' memories. None comes with the user's own words, so none becomes a preference."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from engram_core.errors import Invalid, TooLarge
from engram_core.memories import gate
from engram_core.memories.wording import CleanText, Sizes, Wording, clean_text, with_clipped_labels
from engram_core.model.memory import Memory, MemoryKind, words_evidence
from engram_core.model.policy import THE_USER
from engram_core.redaction.redactor import Redactor
from engram_core.store import changelog, handoffs, index, indexing, memories
from engram_core.store.connection import Connection
from engram_core.text.strings import fingerprint, one_line, text_hash
from engram_core.transfer.counts import Counts

EARLIEST_TIME = 1  # a time of 0 would read as none
_ID_LENGTH = 12
_GREATEST_STRENGTH = 1000


@dataclass(frozen=True)
class ForeignMemory:
    """A memory or a handoff as another tool kept it, not yet redacted."""

    source: str  # identifies it from one import to the next, so its form must never change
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

    def id_in(self, project: str) -> str:
        """Returns the id that it has in this project, which is the same on every import."""
        return fingerprint(f"{self.origin} {project} {self.source}")[:_ID_LENGTH]


def store(
    db: Connection,
    found: Iterable[ForeignMemory],
    project_of: Callable[[str | None], str],
    redact: Redactor,
) -> Counts:
    """Stores those that are new or have changed. `project_of` gives the project's id for a slug."""
    writer = _Writer(db, redact)
    counts = Counts()
    for foreign in found:
        text = _clean_unless_empty(foreign.text, redact)
        if text is None:
            continue
        project = project_of(foreign.slug)
        if not writer.write(foreign, project, text):
            counts.known += 1
        elif foreign.is_handoff:
            counts.handoffs += 1
        else:
            counts.memories += 1
    return counts


def _clean_unless_empty(text: str, redact: Redactor) -> CleanText | None:
    try:
        return clean_text(text, redact)
    except TooLarge:
        raise
    except Invalid:  # it is blank, or all of it is private
        return None


class _Writer:
    def __init__(self, db: Connection, redact: Redactor) -> None:
        self._db = db
        self._redact = redact
        indexing.catch_up(db)
        # The index does not learn of this import's own texts until it ends.
        self._seen: set[tuple[str, str]] = set()  # by project and hash
        self._forgotten_evidence: set[str] = set()
        for memory in memories.forgotten(db):
            self._forgotten_evidence.update(memory.evidence)

    def write(self, foreign: ForeignMemory, project: str, text: CleanText) -> bool:
        """Returns whether that changed the store."""
        if foreign.is_handoff:
            return self._write_handoff(foreign, project, text)
        return self._write_memory(foreign, project, text)

    def _write_handoff(self, foreign: ForeignMemory, project: str, text: CleanText) -> bool:
        handoff_id = foreign.id_in(project)
        if handoffs.get(self._db, handoff_id):
            return False
        source = gate.HandoffSource(
            project=project,
            agent=foreign.origin,
            branch=one_line(foreign.branch),
            as_of=foreign.time,
            created_at=foreign.time,
            id=handoff_id,
        )
        gate.add_handoff(self._db, gate.HandoffText(text), source)
        return True

    def _write_memory(self, foreign: ForeignMemory, project: str, text: CleanText) -> bool:
        if self._is_known(project, text):
            return False
        self._seen.add((project, text_hash(text)))
        imported_before = memories.get(self._db, foreign.id_in(project))
        if imported_before is None:
            self._add_memory(foreign, project, text)
            return True
        if self._follows_its_source(imported_before, text):
            gate.follow_source(self._db, imported_before, text, foreign.time)
            return True
        return False

    def _is_known(self, project: str, text: str) -> bool:
        """Returns whether the project has this text already, or the user has forgotten it."""
        if words_evidence(text) in self._forgotten_evidence:
            return True
        hashed = text_hash(text)
        return (project, hashed) in self._seen or bool(index.same_text(self._db, project, hashed))

    def _follows_its_source(self, memory: Memory, text: str) -> bool:
        """Returns whether a memory takes its source's new text. One that the user has changed does not."""
        if memory.state == "retracted":
            last_change = changelog.history(self._db, memory.id)[-1]
            return last_change.action == "undo"  # an import that was undone can be made again
        has_source_changed = memory.evidence != [words_evidence(text)]
        return memory.state == "active" and not memory.edited_at and has_source_changed

    def _add_memory(self, foreign: ForeignMemory, project: str, text: CleanText) -> None:
        labels = Wording(kind=foreign.kind, topic=foreign.topic, tags=foreign.tags)
        wording = with_clipped_labels(text, labels, self._redact, Sizes())
        provenance = gate.Provenance(
            origin=foreign.origin,
            time=foreign.time,
            strength=min(foreign.strength, _GREATEST_STRENGTH),
            id=foreign.id_in(project),
        )
        gate.add(self._db, THE_USER, wording, project, provenance)
