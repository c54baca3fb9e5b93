"""Finds the observations and summaries in the database of claude-mem, another tool."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.model.memory import MemoryKind
from engram_core.store.foreign_database import ForeignDatabase
from engram_core.transfer.foreign import EARLIEST_TIME, ForeignMemory, NamedMemories

ORIGIN = "claude-mem"

_KINDS: dict[str, MemoryKind] = {"decision": "decision", "bugfix": "bugfix", "discovery": "discovery"}


class _Row(Struct, kw_only=True):
    id: int
    project: str
    created_at_epoch: float  # in milliseconds
    merged_into_project: str | None = None
    memory_session_id: str | None = None

    @property
    def project_name(self) -> str:
        return _repository_in(self.merged_into_project or self.project)

    @property
    def time(self) -> float:
        return max(self.created_at_epoch / 1000, EARLIEST_TIME)


class _Observation(_Row, kw_only=True):
    type: str
    title: str | None = None
    subtitle: str | None = None
    narrative: str | None = None
    text: str | None = None  # of early versions, in place of the others
    # Each of these is a JSON list.
    facts: str | None = None
    concepts: str | None = None
    files_modified: str | None = None
    files_read: str | None = None


class _Summary(_Row, kw_only=True):
    request: str | None = None
    investigated: str | None = None
    learned: str | None = None
    completed: str | None = None
    next_steps: str | None = None
    notes: str | None = None


class _Session(Struct):
    project: str
    memory_session_id: str | None = None  # claude-mem's own, by which rows name it
    content_session_id: str | None = None
    claude_session_id: str | None = None  # its name in early versions


_Model = TypeVar("_Model", bound=Struct)


def is_its_database(database: ForeignDatabase) -> bool:
    return {"project", "type", "created_at_epoch"} <= database.columns("observations")


def memories_in(database: ForeignDatabase) -> NamedMemories:
    """Returns all of them. Raises Invalid if any row is unfit."""
    found = NamedMemories([])
    session_ids: dict[str | None, str] = {}
    for session in _rows(database, "sdk_sessions", _Session):
        if session_id := session.content_session_id or session.claude_session_id:
            found.session_ids.setdefault(_repository_in(session.project), []).append(session_id)
            if session.memory_session_id:
                session_ids[session.memory_session_id] = session_id
    for observation in _rows(database, "observations", _Observation):
        found.memories.append(_memory_of(observation, session_ids.get(observation.memory_session_id, "")))
    for summary in _rows(database, "session_summaries", _Summary):
        found.memories.append(_handoff_of(summary, session_ids.get(summary.memory_session_id, "")))
    for memory in found.memories:
        limits.check(f"{database.path}: {memory.source}", memory.text, limits.MEMORY)
    return found


def _rows(database: ForeignDatabase, table: str, model: type[_Model]) -> list[_Model]:
    def checked(row: dict[str, Any]) -> _Model:
        try:
            return msgspec.convert(row, model, strict=False)
        except msgspec.ValidationError as error:
            cause = f"{database.path}, {table} row {row.get('id')}: {error}"
            raise Invalid(cause, "correct or delete that row") from None

    return [checked(row) for row in database.rows(table)]


def _repository_in(project: str) -> str:
    """It names a worktree's project `repository/worktree`."""
    return project.partition("/")[0] or project


def _memory_of(row: _Observation, session_id: str) -> ForeignMemory:
    facts = "\n".join(f"- {fact}" for fact in _listed(row.facts))
    paragraphs = [row.title, row.subtitle, row.narrative, row.text, facts]
    kind = _KINDS.get(row.type, "fact")
    return ForeignMemory(
        source=f"observation {row.id} of {row.created_at_epoch:.0f}",
        text="\n\n".join(dict.fromkeys(filter(None, paragraphs))),
        origin=ORIGIN,
        time=row.time,
        slug=row.project_name,
        session_id=session_id,
        kind=kind,
        tags=[tag for tag in (row.type, *_listed(row.concepts)) if tag != kind],
        files=[*_listed(row.files_modified), *_listed(row.files_read)],
        has_own_id=True,
    )


def _handoff_of(row: _Summary, session_id: str) -> ForeignMemory:
    parts = {
        "Asked": row.request,
        "Investigated": row.investigated,
        "Learned": row.learned,
        "Done": row.completed,
        "Next": row.next_steps,
        "Notes": row.notes,
    }
    return ForeignMemory(
        source=f"summary {row.id} of {row.created_at_epoch:.0f}",
        text="\n".join(f"{label}: {text}" for label, text in parts.items() if text),
        origin=ORIGIN,
        time=row.time,
        slug=row.project_name,
        session_id=session_id,
        is_handoff=True,
        has_own_id=True,
    )


def _listed(column: str | None) -> list[str]:
    """A column that is no JSON list of texts counts as one item, so that nothing is lost."""
    if not column:
        return []
    try:
        return msgspec.json.decode(column, type=list[str] | None) or []
    except (msgspec.DecodeError, RecursionError):
        return [column]
