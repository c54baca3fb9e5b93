"""A session, and what Engram keeps of it."""

from dataclasses import dataclass, field

from msgspec import Struct

from engram_core.model.keys import to_hex
from engram_core.model.transcript import HUMAN_VOICES, Voice
from engram_core.text.failures import HARMLESS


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
