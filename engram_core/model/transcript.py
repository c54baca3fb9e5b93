"""What a transcript holds, in terms of no particular agent.

An adapter turns each entry of a transcript into a `Record`, which is a list of items: speech, tool calls,
their results and so on. It hands the records on in batches, each with a cursor from which to read further.
"""

from typing import Literal, NamedTuple

from msgspec import Struct

Action = Literal["edit", "run", "other"]
Outcome = Literal["ok", "error", "rejected", "cancelled"]
Voice = Literal[
    "prompt",  # the user's message
    "command",  # the user's slash command
    "feedback",  # what the user added while approving or rejecting a tool call
    "answer",  # the user's answer to a question
    "reply",  # the agent's message
    "question",  # what the agent asked the user through a tool
    "plan",  # a plan that the agent proposed
    "recap",  # the agent's summary for a user who was away
]

# The human's own words, which alone can support a preference.
HUMAN_VOICES = frozenset({"prompt", "command", "feedback", "answer"})

# Values of `Title.rank`. A title that is taken from a prompt ranks below both.
AGENTS_TITLE_RANK = 2
USERS_TITLE_RANK = 3


class _Untracked(Struct, gc=False):
    """A struct that the garbage collector ignores. A transcript makes very many, and they form no cycles."""


class Speech(_Untracked):
    """Something that the user or the agent said."""

    voice: Voice
    text: str


class ToolCall(_Untracked):
    """The agent's use of a tool."""

    id: str
    tool: str
    action: Action
    target: str  # a path or a command


class ToolResult(_Untracked):
    """How a tool call ended."""

    id: str  # the call's
    outcome: Outcome
    error: str = ""
    signature: str = ""  # identifies the error across sessions; capture fills it in


class TodoChange(_Untracked):
    """A change to the agent's to-do list."""

    open: dict[str, str]  # the text of each open to-do, by its id
    closed: tuple[str, ...] = ()  # ids; one that is also in `open` is closed
    replaces_all: bool = False


class Title(_Untracked):
    """A name for the session."""

    text: str
    rank: int  # a higher one is never replaced by a lower


class Mark(_Untracked):
    """Something that happened in the session, and that has no text.

    An aside is one of Engram's own commands: what the agent answers to it is not part of the work.
    """

    kind: Literal["interrupt", "compaction", "aside"]


class Withdrawal(_Untracked):
    """Takes the place of speech that the user has rewound, because that may have been stored already."""


Item = Speech | ToolCall | ToolResult | TodoChange | Title | Mark | Withdrawal


class Record(_Untracked):
    """One transcript entry that matters. Its text is not redacted until `capture.excerpts` has seen it."""

    key: int | None  # the same in every copy of the entry; None where reading it twice is harmless
    items: list[Item]
    time: float | None = None
    cwd: str = ""
    branch: str = ""
    subagent: bool = False
    unattended: bool = False  # a script ran the session, not a person
    offset: int = 0  # where it is in the transcript, in the unit of `Cursor.offset`
    uuid: str = ""  # the entry's id in the transcript
    has_secret: bool = False  # it holds a secret that no earlier record held


class Cursor(NamedTuple):
    """How far a transcript has been read."""

    offset: int = 0  # in bytes or in records, as the adapter chooses
    check: str = ""  # a hash of what came before, by which a rewritten file is noticed


class Batch(_Untracked):
    """Some consecutive records of a transcript."""

    records: list[Record]
    cursor: Cursor  # just after the last of them
    skipped_lines: int  # how many could not be read
    size: int = 0  # of the file, when reading began
