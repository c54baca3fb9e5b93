"""Stores other tools' memories. None comes with the user's own words, so none becomes a preference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from engram_core import limits
from engram_core.errors import Invalid, TooLarge
from engram_core.memories import gate
from engram_core.memories.wording import CleanText, Sizes, Wording, clean_text, with_clipped_labels
from engram_core.model.memory import Memory, MemoryKind, topic_of, words_evidence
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
    """A memory or a handoff as another tool kept it. One with no text is wholly private."""

    source: str  # identifies it from one import to the next, so its form must never change
    text: str
    origin: str
    time: float
    slug: str | None  # its project's folder of transcripts, or its name; "" for a global one; None if unknown
    kind: MemoryKind = "fact"
    topic: str = ""
    tags: list[str] = field(default_factory=list)
    strength: int = 1
    is_handoff: bool = False
    branch: str = ""
    context: str = ""  # its headings or its name, which tell it from another with the same text
    earlier_sources: Sequence[str] = ()  # under which an earlier release has imported its text
    arose_in: str = ""  # the slug of the folder where it was learnt, even if it is global
    session_id: str = ""  # Claude Code's, of the session in which it was learnt
    file: str = ""  # the Markdown file that holds it
    files: Sequence[str] = ()  # that it is about
    has_own_id: bool = False  # its `source` is the same in every copy and version of it, whatever its project

    @property
    def with_context(self) -> "ForeignMemory":
        """Returns it as a memory of its own, whose text begins with its context."""
        if not self.context:
            return self
        return replace(self, source=f"{self.context}\n{self.source}", text=f"{self.context}: {self.text}")

    def id_in(self, project: str) -> str:
        """Returns the id that it has in this project, which is the same on every import."""
        within = "" if self.has_own_id else project
        return fingerprint(f"{self.origin} {within} {self.source}")[:_ID_LENGTH]


@dataclass
class NamedMemories:
    """The memories of a tool that knows a project only by its name, with what tells where each one is."""

    memories: list[ForeignMemory]
    folders: dict[str, list[str]] = field(default_factory=dict)  # of its sessions, by a project's name
    session_ids: dict[str, list[str]] = field(default_factory=dict)  # Claude Code's, by a project's name


def store(
    db: Connection,
    found: Sequence[ForeignMemory],
    project_of: Callable[[str | None], str],
    redact: Redactor,
) -> Counts:
    """Stores those that are new or have changed. `project_of` gives the project's id for a slug."""
    writer = _Writer(db, redact, _ambiguous_texts(found, project_of))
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


def now_private(
    db: Connection, found: Sequence[ForeignMemory], project_of: Callable[[str | None], str]
) -> list[str]:
    """Returns the ids of the memories that an earlier import made of text which is private."""
    ids = [foreign.id_in(project_of(foreign.slug)) for foreign in found if not foreign.text]
    return [memory.id for memory in memories.get_all(db, ids) if memory.state == "active"]


def _ambiguous_texts(
    found: Sequence[ForeignMemory], project_of: Callable[[str | None], str]
) -> set[tuple[str, str]]:
    """Returns the project and the hash of each text that stands in several contexts."""
    contexts: dict[tuple[str, str], set[str]] = {}
    for foreign in found:
        if foreign.text and not foreign.is_handoff:
            key = (project_of(foreign.slug), text_hash(foreign.text))
            contexts.setdefault(key, set()).add(foreign.context.casefold())
    return {key for key, its_contexts in contexts.items() if len(its_contexts) > 1}


def _clean_unless_empty(text: str, redact: Redactor) -> CleanText | None:
    try:
        return clean_text(text, redact, most=limits.REDACTED_MEMORY)
    except TooLarge:
        raise
    except Invalid:  # it is blank, or all of it is private
        return None


class _Writer:
    def __init__(self, db: Connection, redact: Redactor, ambiguous: set[tuple[str, str]]) -> None:
        self._db = db
        self._ambiguous = ambiguous
        self._claimed: set[str] = set()  # memories that were found to be one of an ambiguous text's contexts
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
        if self._was_imported_otherwise(foreign, project):
            return False
        if not foreign.context:
            self._claimed.add(foreign.id_in(project))
            return self._write_memory(foreign, project, text)

        in_context = foreign.with_context
        text_in_context = clean_text(in_context.text, self._redact, most=limits.REDACTED_MEMORY)
        if self._is_known(project, text_in_context):
            return False
        is_ambiguous = (project, text_hash(foreign.text)) in self._ambiguous
        if not is_ambiguous:
            is_settled = self._standing(in_context.id_in(project)) is not None
            if not is_settled:
                return self._write_memory(foreign, project, text)
        elif self._claims_the_bare_text(foreign, project, text):
            return False
        return self._write_memory(in_context, project, text_in_context)

    def _standing(self, memory_id: str) -> Memory | None:
        """Returns an imported memory in any state, unless its import was undone."""
        memory = memories.get(self._db, memory_id)
        if memory is None or self._was_undone(memory):
            return None
        return memory

    def _was_undone(self, memory: Memory) -> bool:
        return memory.state == "retracted" and changelog.history(self._db, memory.id)[-1].action == "undo"

    def _was_imported_otherwise(self, foreign: ForeignMemory, project: str) -> bool:
        ids = [replace(foreign, source=source).id_in(project) for source in foreign.earlier_sources]
        return bool(ids) and all(self._standing(memory_id) for memory_id in ids)

    def _claims_the_bare_text(self, foreign: ForeignMemory, project: str, text: str) -> bool:
        """Returns whether it was imported without its context before, or those words were forgotten."""
        if words_evidence(text) in self._forgotten_evidence:
            return True
        bare = self._standing(foreign.id_in(project))
        if bare is None or bare.id in self._claimed:
            return False
        if bare.state != "forgotten" and bare.topic != topic_of(foreign.topic):
            return False
        self._claimed.add(bare.id)
        self._seen.add((project, text_hash(foreign.with_context.text)))
        return True

    def _write_handoff(self, foreign: ForeignMemory, project: str, text: CleanText) -> bool:
        handoff_id = foreign.id_in(project)
        if handoffs.get(self._db, handoff_id):
            return False
        source = gate.HandoffSource(
            project=project,
            agent=foreign.origin,
            branch=one_line(self._redact(foreign.branch)),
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
        is_older_copy = foreign.has_own_id and foreign.time < imported_before.time
        if not is_older_copy and self._follows_its_source(imported_before, text):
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
            return self._was_undone(memory)  # an import that was undone can be made again
        has_source_changed = memory.evidence != [words_evidence(text)]
        return memory.state == "active" and not memory.edited_at and has_source_changed

    def _add_memory(self, foreign: ForeignMemory, project: str, text: CleanText) -> None:
        labels = Wording(kind=foreign.kind, topic=foreign.topic, tags=foreign.tags, files=foreign.files)
        wording = with_clipped_labels(text, labels, self._redact, Sizes())
        provenance = gate.Provenance(
            origin=foreign.origin,
            time=foreign.time,
            strength=min(foreign.strength, _GREATEST_STRENGTH),
            id=foreign.id_in(project),
        )
        gate.add(self._db, THE_USER, wording, project, provenance)
