"""SHIM: use app/ instead."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from engram_core import limits
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.model.memory import USER, Handoff, Memory, MemoryKind, topic_of, words_evidence
from engram_core.model.plain import Document
from engram_core.redaction.redactor import Redactor
from engram_core.store import changelog, handoffs, index, indexing, memories
from engram_core.store.connection import Connection
from engram_core.store.similar import near_matches
from engram_core.text.strings import one_line, storable, text_hash

_A_RULE = re.compile(
    r"(?i)\W*(?:please |that )?(?:(?:i |we )?(?:always|never(?! mind)|prefer)|i like|i want|don['’]?t|do not"
    r"|avoid|use(?! of)|(?:answer|reply|respond|write) in|siempre|nunca|prefiero|usa|no uses|responde en)[ ,]"
)


@dataclass(frozen=True)
class Wording:
    """What is to be written. In an edit, None leaves a part as it is."""

    text: str | None = None
    kind: MemoryKind | None = None
    topic: str | None = None
    tags: Sequence[str] | None = None
    files: Sequence[str] | None = None


@dataclass(frozen=True)
class Added:
    id: str
    is_duplicate: bool
    similar: list[Document] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


def guess_kind(text: str) -> MemoryKind:
    return "preference" if _A_RULE.match(text) else "fact"


def clean_text(text: str, redact: Redactor, what: str = "the memory", most: int = limits.MEMORY) -> str:
    limits.check(what, text, most)
    cleaned = redact(storable(re.sub("\r\n?", "\n", text))).strip()
    if not one_line(cleaned):
        raise EngramError(
            f"{what} is empty{' without its private part' if 'private' in text else ''}; give its text"
        )
    return cleaned


def cleaned(wording: Wording, redact: Redactor) -> Wording:
    def label(text: str, what: str, most: int = limits.LABEL) -> str:
        limits.check(what, text, most)
        return one_line(redact(storable(text)))

    def labels(given: Sequence[str] | None, what: str, most: int) -> list[str] | None:
        if given and len(given) > limits.LABELS:
            raise EngramError(f"a memory can have {limits.LABELS} {what}s; give fewer")
        each = (label(text, f"a {what}", most).removeprefix("#").removeprefix("./") for text in given or ())
        return None if given is None else list(dict.fromkeys(filter(None, each)))

    return Wording(
        None if wording.text is None else clean_text(wording.text, redact),
        wording.kind,
        None if wording.topic is None else topic_of(label(wording.topic, "the topic")),
        labels(wording.tags, "tag", limits.LABEL),
        labels(wording.files, "file", limits.PATH),
    )


def add(
    db: Connection, wording: Wording, project: str, author: str, redact: Redactor, if_new: MemoryKind = "fact"
) -> Added:
    """`if_new` is for a wording with no kind. Only the user can state a preference."""
    wording = cleaned(wording, redact)
    text, kind = wording.text or "", wording.kind
    if kind == "preference" and author != USER:
        wording = replace(wording, kind=(kind := "fact"))
    indexing.catch_up(db)
    for same in index.same_text(db, project, text_hash(text)):
        if (existing := memories.get(db, same["id"])) and not existing.team:
            return Added(existing.id, True, replaced=_strengthen(db, existing, wording, author))
    memory = Memory(
        changelog.new_id(), kind or if_new, project, wording.topic or "", text,
        quote="", origin=author, session="", time=time.time(), evidence=[words_evidence(text)],
        tags=list(wording.tags or ()), files=list(wording.files or ()),
        edited_at=time.time() if author == USER else 0,
    )  # fmt: skip
    similar = near_matches(db, project, text)
    memories.add(db, memory)
    replaced = _take_over_topic(db, memory.id)
    return Added(memory.id, False, [each for each in similar if each["id"] not in replaced], replaced)


def _strengthen(db: Connection, memory: Memory, wording: Wording, author: str) -> list[str]:
    if author != USER and memory.kind == "preference":
        return []  # an agent's echo is no evidence of what the user wants
    fields: dict[str, object] = {"strength": memory.strength + 1, "time": time.time()}
    for name, old, new in (("tags", memory.tags, wording.tags), ("files", memory.files, wording.files)):
        fields[name] = list(dict.fromkeys([*old, *(new or ())]))[: limits.LABELS]
    if author == USER:
        fields |= {"kind": wording.kind or memory.kind, "topic": wording.topic or memory.topic}
    _change(db, memory, fields, author)
    return _take_over_topic(db, memory.id)


def _take_over_topic(db: Connection, memory_id: str) -> list[str]:
    """A preference replaces the others of its scope and topic."""
    memory = memories.get(db, memory_id)
    if not (memory and memory.kind == "preference" and memory.topic and memory.state == "active"):
        return []
    rivals = [each.id for each in memories.on_topic(db, memory.project, memory.topic) if each.id != memory_id]
    for rival in rivals:
        memories.update(db, rival, state="superseded", superseded_by=memory_id)
    return rivals


def _change(db: Connection, memory: Memory, fields: dict[str, object], author: str) -> bool:
    changed = {name: value for name, value in fields.items() if value not in (None, getattr(memory, name))}
    if memory.team and (author != USER or changed.get("pinned") or changed.get("kind") == "preference"):
        raise EngramError(
            f"{memory.id} is the team's, so only the user can edit it, and it is no pin or preference;"
            f" `{users_folder().command()} add` keeps your own version"
        )
    if author != USER and "text" in changed:
        changed |= {"origin": author, "quote": "", "edited_at": 0}
    elif "text" in changed or changed.get("kind") == "preference":
        changed["edited_at"] = time.time()
    if changed.get("kind") == "preference":
        changed["origin"] = USER
    if changed:
        memories.update(db, memory.id, **changed)
    return bool(changed)


def edit(db: Connection, memory: Memory, wording: Wording, author: str, redact: Redactor) -> bool:
    """False if it says so already."""
    if author != USER and (memory.pinned or "preference" in (memory.kind, wording.kind)):
        raise EngramError(
            "only the user can set or reword a preference or a pinned memory;"
            f" they can run `{users_folder().command()} edit {memory.id}`"
        )
    if author != USER:
        _require_active(memory)
    changed = _change(db, memory, dict(vars(cleaned(wording, redact))), author)
    _take_over_topic(db, memory.id)
    return changed


def pin(db: Connection, memory: Memory, pinned: bool) -> None:
    if pinned:
        _require_active(memory)
    _change(db, memory, {"pinned": pinned}, USER)


def supersede(db: Connection, old: Memory, new: Memory) -> None:
    if old.id == new.id:
        raise EngramError("a memory cannot replace itself; give another id or another text")
    _require_active(new)
    if old.superseded_by != new.id:
        _require_active(old)
        memories.update(db, old.id, state="superseded", superseded_by=new.id)
    if old.pinned:
        pin(db, new, True)


def reword_as_new(db: Connection, old: Memory, text: str, redact: Redactor) -> str:
    """A memory like `old`, with another text. Returns its id."""
    _require_active(old)
    return add(db, Wording(text, old.kind, old.topic, old.tags, old.files), old.project, USER, redact).id


def _require_active(memory: Memory) -> None:
    if memory.state != "active":
        remedy = f"`{users_folder().command()} show {memory.id}` has its history"
        raise EngramError(f"{memory.id} is {memory.state}, not active; {remedy}")


def leave_handoff(
    db: Connection, text: str, project: str, branch: str, author: str, redact: Redactor
) -> Handoff:
    text, now = clean_text(text, redact, "the handoff", limits.HANDOFF), time.time()
    handoff = Handoff(changelog.new_id(), project, author, "", branch, "", "", "", text, True, now, now)
    handoffs.add(db, handoff)
    return handoff
