"""What a transcript holds, in terms of no particular agent."""

from typing import Literal, NamedTuple

from msgspec import Struct

Action = Literal["edit", "run", "other"]
Outcome = Literal["ok", "error", "rejected", "cancelled"]
Voice = Literal["prompt", "command", "feedback", "answer", "reply", "question", "plan", "recap"]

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


class Cursor(NamedTuple):
    """A place in a transcript, with a hash of what came before to notice a rewritten file."""

    offset: int = 0
    check: str = ""


class Batch(_Read):
    records: list[Record]
    cursor: Cursor
    skipped_lines: int
    size: int = 0  # of the file, when reading began
