"""What a transcript holds, in terms of no particular agent.

An adapter turns each entry of a transcript into a `Record`, which is a list of items: speech, tool calls,
their results and so on. It hands the records on in batches, each with a cursor from which to read further.
"""

from typing import Literal, NamedTuple

from msgspec import Struct

from engram_core.model.made import Making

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

# What is said in the user's role. `Speech.own_words` has the part of it that is really the user's.
HUMAN_VOICES = frozenset({"prompt", "command", "feedback", "answer"})

# Values of `Title.rank`. A title that is taken from a prompt ranks below both.
AGENTS_TITLE_RANK = 2
USERS_TITLE_RANK = 3


class _Untracked(Struct, gc=False):
    """A struct that the garbage collector ignores. A transcript makes very many, and they form no cycles."""


class Speech(_Untracked):
    """Something that was said. `model.authorship` makes what is said in the user's role."""

    voice: Voice
    text: str  # without what was pasted
    pasted: str = ""
    scripted: bool = False  # a program sent it in the user's role

    @property
    def own_words(self) -> str:
        """Returns what the user wrote themselves, which alone is a correction or supports a preference."""
        if self.scripted or self.voice not in HUMAN_VOICES:
            return ""
        return self.text

    @property
    def request(self) -> str:
        """Returns the words that a title or a draft quotes: what was pasted only if nothing else came."""
        return self.text or self.pasted


class ToolCall(_Untracked):
    """The agent's use of a tool."""

    id: str
    tool: str
    action: Action
    target: str  # a path or a command
    arguments: object = None  # all its input, parsed or as JSON; never stored


class ToolResult(_Untracked):
    """How a tool call ended."""

    id: str  # the call's
    outcome: Outcome
    error: str = ""
    signature: str = ""  # identifies the error across sessions; capture fills it in
    output: object = None  # all that it returned, as text or as JSON; never stored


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
    """Says that the user has abandoned its own record, if that has a key, and those that it names."""

    keys: tuple[int, ...] = ()


Item = Speech | ToolCall | ToolResult | TodoChange | Title | Mark | Withdrawal


class Report(_Untracked):
    """What a subagent answered. It is no item: it takes no position, and is never stored."""

    call: str  # the id of the call that gave the subagent its task
    text: str


# Stands for one that may be there, in an outline that starts too late to tell.
UNKNOWN_REPORT = Report(call="", text="?")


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
    opens_turn: bool = False  # it is a prompt, and not one that a running turn took in
    reports_on: str = ""  # in an outline: the id of the background call whose outcome it brings
    reports: tuple[Report, ...] = ()  # in an outline: those that arrived with it, or just before it
    makings: tuple[Making, ...] = ()  # what was made with it; capture fills it in


def is_title(record: Record) -> bool:
    return bool(record.items) and type(record.items[0]) is Title


def is_interrupted(record: Record, was_interrupted: bool) -> bool:
    """Returns whether a turn stands interrupted after this record, given whether it did before."""
    for item in record.items:
        if isinstance(item, Mark) and item.kind == "interrupt":
            was_interrupted = True
        elif isinstance(item, Speech) and item.voice != "recap":
            was_interrupted = False
    return was_interrupted


class Cursor(NamedTuple):
    """How far a transcript has been read."""

    offset: int = 0  # in bytes or in records, as the adapter chooses
    check: str = ""  # a hash of what came before, by which a rewritten file is noticed
    bookmarks: bytes = b""  # the adapter's, which only save it time; they serve any earlier cursor too


class Batch(_Untracked):
    """Some consecutive records of a transcript."""

    records: list[Record]
    cursor: Cursor  # just after the last of them
    skipped_lines: int  # how many could not be read
    size: int = 0  # of the file, when reading began
    may_withdraw: bool = False  # the user may have abandoned earlier records; the outline says which
