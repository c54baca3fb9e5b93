"""What Engram knows, in terms of no particular agent."""

import re
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from engram_core import limits
from engram_core.failures import HARMLESS
from engram_core.text import comparable, fingerprint

MemoryKind = Literal["preference", "decision", "fact", "bugfix", "discovery", "reference"]
Entity = Literal["memories", "handoffs"]
Scope = Literal["global", "project"]
Action = Literal["edit", "run", "other"]
Outcome = Literal["ok", "error", "rejected", "cancelled"]
Voice = Literal["prompt", "command", "feedback", "answer", "reply", "question", "plan", "recap"]

_TIMES = ("time", "edited_at", "as_of", "created_at", "first_at", "last_at", "snapshot_at")

USER = "user"  # in place of an agent's name, for what the user wrote

# The human's own words, which alone can support a preference.
HUMAN_VOICES = frozenset({"prompt", "command", "feedback", "answer"})


class _Read(Struct, gc=False):
    """Part of a transcript. There are many."""


class Speech(_Read):
    voice: Voice
    text: str


class ToolCall(_Read):
    id: str
    tool: str
    action: Action
    target: str  # a path or a command


class ToolResult(_Read):
    id: str
    outcome: Outcome
    error: str = ""
    signature: str = ""


class TodoChange(_Read):
    open: dict[str, str]
    closed: tuple[str, ...] = ()
    replaces_all: bool = False


class Title(_Read):
    text: str
    rank: int  # a higher one is never replaced by a lower


class Mark(_Read):
    # An aside is one of Engram's own commands: what the agent answers to it is not part of the work.
    kind: Literal["interrupt", "compaction", "aside"]


class Withdrawal(_Read):
    """In place of speech that the user has rewound, which may have been read already."""


Item = Speech | ToolCall | ToolResult | TodoChange | Title | Mark | Withdrawal


class Record(_Read):
    """One transcript entry that matters. Its text is raw until `capture.excerpts` has been over it."""

    key: int | None  # the same in every copy of the entry; None where reading it twice is harmless
    items: list[Item]
    time: float | None = None
    cwd: str = ""
    branch: str = ""
    subagent: bool = False
    unattended: bool = False
    offset: int = 0  # of its line
    uuid: str = ""
    has_secret: bool = False  # one that no earlier record had


def record_key(identifier: bytes) -> int:
    """Eight bytes in place of a uuid make the database a third of the size."""
    return int.from_bytes(blake2b(identifier, digest_size=8).digest(), signed=True)


def to_hex(key: int) -> str:
    return key.to_bytes(8, signed=True).hex()


def from_hex(text: str) -> int:
    return int.from_bytes(bytes.fromhex(text), signed=True)


class Cursor(NamedTuple):
    """A place in a transcript, with a hash of what came before to notice a rewritten file."""

    offset: int = 0
    check: str = ""


class Batch(_Read):
    records: list[Record]
    cursor: Cursor
    skipped_lines: int
    size: int = 0  # of the file, when reading began


@dataclass(frozen=True, slots=True)
class Session:
    n: int  # internal; `id` is the agent's own
    agent: str
    id: str
    project: str
    root: str  # what stored paths are relative to
    worktree: str
    branch: str
    head: str
    transcript: str
    off: bool
    attended: bool
    pid: int | None
    client: str
    route: str  # empty for imported history
    switches: dict[str, str]
    started_at: float  # 0 if no hook saw it start
    seen_at: float
    stopped_at: float
    ended_at: float | None
    changes: int  # events that the worker has not caught up with
    snapshot_due: bool
    read_from: float  # earlier turns may be a copy of a session that ran with Engram off
    send_from: float  # earlier turns go to a model only by backfill
    device: str  # the name of the other one that it ran on


@dataclass(slots=True)
class Facts:
    """What a session's transcript has shown so far. Each `_seq` is a position in its items."""

    session: int
    seq: int = 0
    first_at: float = 0
    last_at: float = 0
    branch: str = ""
    prompts: int = 0
    requests: int = 0  # things that the human said, small talk and plain questions aside
    edits: int = 0
    title: str = ""
    title_rank: int = 0
    request: str = ""
    request_seq: int = 0
    edit_request: str = ""  # the one that led to the last edit
    edit_request_seq: int = 0
    in_aside: bool = False
    reply: str = ""
    reply_seq: int = 0
    recap: str = ""
    recap_seq: int = 0
    todos: dict[str, str] = field(default_factory=dict)
    todos_seq: int = 0
    secret_lines: list[int] = field(default_factory=list)  # where in the transcript a secret first stood
    snapshot: str = ""
    snapshot_at: float = 0
    digested_seq: int = 0
    digested_offset: int = 0
    digested_check: str = ""
    is_summary: bool = False  # from another device, with no transcript read here behind it


class Step(Struct, array_like=True, omit_defaults=True, gc=False):
    """A tool call, or the bare fact of a prompt, a note on a call, an interrupt or a compaction.

    The store packs its fields by position, so a new one goes last.
    """

    seq: int
    time: int
    kind: str  # an Action, "prompt", "feedback" or a Mark's kind
    tool: str = ""
    target: str = ""  # a path, a command, or the words of a correction
    outcome: str = ""  # an Outcome, once there is one; for the human's words, a Reaction
    error: str = ""
    subagent: bool = False
    signature: str = ""
    call: str = ""  # its id, until its result has come

    @property
    def failed(self) -> bool:
        return self.outcome == "error" and self.signature != HARMLESS

    @property
    def has_words(self) -> bool:
        return self.kind in ("prompt", "feedback") and bool(self.target)

    @property
    def changed_file(self) -> bool:
        return self.kind == "edit" and self.outcome == "ok" and bool(self.target)


@dataclass(frozen=True, slots=True)
class Activity:
    """Steps, added up."""

    tools: dict[str, int]
    files: list[str]  # those edited
    errors: int


@dataclass(frozen=True, slots=True)
class Turn:
    """Redacted speech on its way to a digest."""

    seq: int
    key: int
    time: float
    voice: Voice
    text: str

    @property
    def human(self) -> bool:
        return self.voice in HUMAN_VOICES


@dataclass(frozen=True, slots=True)
class KeptTurn:
    """One record's redacted speech, where the conversation is kept."""

    key: int
    uuid: str
    session: int
    seq: int
    time: float
    voice: Voice
    text: str

    @property
    def id(self) -> str:
        return "t" + to_hex(self.key)


@dataclass(frozen=True, slots=True)
class Change:
    """An entry of the change log."""

    device: str
    seq: int
    clock: int
    entity: Entity
    entity_id: str
    fields: dict[str, Any]
    batch: str  # shared by all that one command or digest changed
    action: str
    author: str
    undoes: str = ""  # a batch
    follows: str = ""  # for a new wording: the batches of those that it replaces

    @property
    def time(self) -> float:
        return (self.clock >> 16) / 1000


@dataclass(frozen=True, slots=True)
class Handoff:
    id: str
    project: str
    agent: str
    session: str
    branch: str
    status: str
    last_change: str
    next: str
    text: str
    substantial: bool
    as_of: float  # the last turn that it covers
    created_at: float
    state: Literal["active", "retracted", "forgotten"] = "active"

    @property
    def is_note(self) -> bool:
        """Written with `handoff`, and not by a digest."""
        return not self.session


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    kind: MemoryKind
    project: str  # empty for a global one
    topic: str
    text: str
    quote: str
    origin: str
    session: str
    time: float  # when its newest evidence was said
    evidence: list[str] = field(default_factory=list)  # hashes of its turns, quotes and text
    tags: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    device: str = ""
    state: Literal["active", "superseded", "retracted", "forgotten", "shared"] = "active"
    superseded_by: str = ""
    pinned: bool = False
    edited_at: float = 0  # when the user last changed its text
    strength: int = 1  # how often it was said or added
    kept_beside: list[str] = field(default_factory=list)  # those that the user has said do not contradict it
    team: str = ""  # the channel, where this is the copy that a team holds
    shares: str = (
        ""  # the memory that it is a copy of; while it says no more than that, its state is "shared"
    )

    @property
    def scope(self) -> Scope:
        return "project" if self.project else "global"


def check_ranges(fields: dict[str, Any]) -> None:
    """Of what comes from outside. The ValueError names the field."""
    for name, value in fields.items():
        if isinstance(value, (int, float)) and not 0 <= value < (10**11 if name in _TIMES else 2**53):
            raise ValueError(f"its {name} is out of range")
        if isinstance(value, str) and len(value) > 2 * limits.MEMORY:  # redaction can lengthen a text
            raise ValueError(f"its {name} is over the limit of {limits.MEMORY:,} characters")


def topic_of(text: str) -> str:
    """`Python packaging` and `python_packaging` are one topic."""
    return "-".join(re.findall(r"[^\W_][^\s_/-]*", text.casefold()))


def words_evidence(text: str) -> str:
    return f"words:{fingerprint(comparable(text))}"


@dataclass(frozen=True, slots=True)
class Job:
    """A digest that is owed to a session. Its route and switches are the session's."""

    session: int
    reason: str
    queued_at: float
    generation: int  # rises when it is queued again, so that finishing the older run keeps it
    attempts: int
    not_before: float
    error: str
    parked: bool
    checked: bool  # found to need a call, so there is no point in reading it until one can be made
