"""Finds the memories of Engram (Go), another tool, in its database, its JSON export or its sync chunks."""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from engram_core import limits
from engram_core.agents.common.slugs import slug_of
from engram_core.errors import Invalid, TooLarge
from engram_core.model.memory import MemoryKind
from engram_core.store.foreign_database import ForeignDatabase
from engram_core.transfer.foreign import EARLIEST_TIME, ForeignMemory, NamedMemories

ORIGIN = "engram-go"
CHUNK_ENDING = ".jsonl.gz"

_KINDS: dict[str, MemoryKind] = {
    "decision": "decision",
    "architecture": "decision",
    "bugfix": "bugfix",
    "discovery": "discovery",
    "learning": "discovery",
    "reference": "reference",
}
_SUMMARY = "session_summary"
_UNTYPED = ("", "manual")
_SCOPES_OF_NO_PROJECT = ("personal", "global")
_KEYS_OF_AN_EXPORT = (b'"exported_at"', b'"observations"')
_OPENING_BYTES = 2**16


class _Session(Struct):
    id: str
    project: str | None = None
    directory: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    summary: str | None = None


class _Observation(Struct):
    content: str
    title: str | None = None
    type: str | None = None
    sync_id: str | None = None  # the same on every machine; early versions have none
    session_id: str | None = None
    project: str | None = None
    scope: str | None = None
    topic_key: str | None = None
    revision_count: int | None = None
    duplicate_count: int | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    deleted_at: str | None = None

    @property
    def key(self) -> str:
        return self.sync_id or f"{self.session_id} {self.created_at} {self.title} {self.content}"


class _Mutation(Struct):
    """A change, as a chunk may hold beside or in place of whole rows."""

    entity: str
    entity_key: str
    op: str
    occurred_at: str = ""
    payload: str = ""


class Dump(Struct):
    """What its database, its export and each chunk have in common. Go writes an empty list as null."""

    sessions: list[_Session] | None = None
    observations: list[_Observation] | None = None
    mutations: list[_Mutation] | None = None


def is_its_database(database: ForeignDatabase) -> bool:
    return {"session_id", "title", "content"} <= database.columns("observations")


def is_its_export(file: Path) -> bool:
    with file.open("rb") as opened:
        opening = opened.read(_OPENING_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    has_its_keys = b'"sessions"' in opening and any(key in opening for key in _KEYS_OF_AN_EXPORT)
    is_claude_mems = b'"exportedAt"' in opening
    return opening.startswith(b"{") and has_its_keys and not is_claude_mems


def chunks_in(folder: Path) -> list[Path]:
    """Returns those of a `.engram` folder, or of the `chunks` in one."""
    chunks = folder if folder.resolve().name == "chunks" else folder / "chunks"
    return sorted(chunks.glob(f"*{CHUNK_ENDING}"))


def dump_of_database(database: ForeignDatabase) -> Dump:
    return _checked({table: database.rows(table) for table in ("sessions", "observations")}, database.path)


def dump_of_file(file: Path) -> Dump:
    """Reads an export or a chunk. Despite its name, a chunk holds one JSON document."""
    try:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as opened:
            content = opened.read(limits.FOREIGN_DOCUMENT + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid(f"{file} cannot be unpacked ({error})", "give a good copy") from None
    if len(content) > limits.FOREIGN_DOCUMENT:
        cause = f"{file} holds more than the limit of {limits.FOREIGN_DOCUMENT // 2**20} MiB"
        raise TooLarge(cause, "import its engram.db instead")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{file} is not whole JSON of Engram (Go) ({error})", "give a good copy") from None
    if not isinstance(document, dict) or document.keys().isdisjoint(Dump.__struct_fields__):
        raise Invalid(f"{file} is compressed JSON, but no chunk of Engram (Go)", "unpack it, and give that")
    return _checked(document, file)


def _checked(document: dict[str, Any], file: Path) -> Dump:
    try:
        dump = msgspec.convert(document, Dump, strict=False)
        dump.observations = [*(dump.observations or []), *_changed_by(dump.mutations or [])]
    except ValueError as error:
        cause = f"{file} is not as Engram (Go) writes it ({error})"
        raise Invalid(cause, "correct that, or give a good copy. Nothing was imported.") from None
    for observation in dump.observations:
        limits.check(f"{file}: an observation", observation.content, limits.MEMORY)
    return dump


def _changed_by(mutations: list[_Mutation]) -> Iterator[_Observation]:
    for mutation in mutations:
        if mutation.entity != "observation":
            continue
        fields = {"sync_id": mutation.entity_key, "updated_at": mutation.occurred_at or None}
        if mutation.op == "delete":
            fields |= {"content": "", "deleted_at": "yes"}
        else:
            fields |= msgspec.json.decode(mutation.payload, type=dict[str, Any])
        yield msgspec.convert(fields, _Observation, strict=False)


def memories_in(dumps: Sequence[Dump]) -> NamedMemories:
    """Returns the last version of each observation that is not deleted, and each session's summary."""
    sessions = {session.id: session for dump in dumps for session in dump.sessions or []}
    observations = [observation for dump in dumps for observation in dump.observations or []]
    latest = {observation.key: observation for observation in sorted(observations, key=_age_order)}

    found = NamedMemories([])
    for observation in latest.values():
        if not observation.deleted_at:
            session = sessions.get(observation.session_id or "", _Session(id=""))
            found.memories.append(_memory_of(observation, session))
    for session in sessions.values():
        if session.summary:
            found.memories.append(_summary_of(session))
        if session.project and session.directory:
            found.folders.setdefault(session.project, []).append(session.directory)
    return found


def _age_order(observation: _Observation) -> tuple[bool, float, bool]:
    """A deletion is the last word, unless it is known to be earlier. A whole row beats a mere change."""
    is_deleted = bool(observation.deleted_at)
    changed_at = observation.updated_at or observation.created_at
    return is_deleted and not changed_at, _seconds(changed_at), is_deleted or bool(observation.created_at)


def _memory_of(observation: _Observation, session: _Session) -> ForeignMemory:
    its_type = (observation.type or "").strip().lower()
    is_handoff = its_type == _SUMMARY
    is_global = observation.scope in _SCOPES_OF_NO_PROJECT and not is_handoff
    kind = _KINDS.get(its_type, "fact")
    is_revised = (observation.revision_count or 1) > 1
    written_at = observation.updated_at if is_revised else observation.created_at

    text = observation.content
    title = (observation.title or "").strip()
    if not is_handoff and not text.lstrip().startswith(title.removesuffix("...")):
        text = f"{title}\n\n{text}"
    project = observation.project or session.project or ""
    return ForeignMemory(
        source=observation.key,
        text=text,
        origin=ORIGIN,
        time=_seconds(written_at or observation.updated_at or observation.created_at),
        slug="" if is_global else project,
        kind=kind,
        topic=observation.topic_key or "",
        tags=[] if its_type in (kind, *_UNTYPED) else [its_type],
        strength=max(observation.duplicate_count or 1, 1),
        is_handoff=is_handoff,
        arose_in=slug_of(session.directory or ""),
        has_own_id=True,
    )


def _summary_of(session: _Session) -> ForeignMemory:
    return ForeignMemory(
        source=f"session {session.id}",
        text=session.summary or "",
        origin=ORIGIN,
        time=_seconds(session.ended_at or session.started_at),
        slug=session.project or "",
        is_handoff=True,
        arose_in=slug_of(session.directory or ""),
        has_own_id=True,
    )


def _seconds(moment: datetime | None) -> float:
    """SQLite writes UTC, and does not say so."""
    if moment is None:
        return EARLIEST_TIME
    return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), EARLIEST_TIME)
