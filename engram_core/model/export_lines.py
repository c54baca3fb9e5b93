"""The lines of an export. docs/export.md describes them.

Keys and clocks are hexadecimal text: many JSON tools round a 64-bit number.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from engram_core.model.transcript import Voice

FORMAT, VERSION = "engram", 1

Hex = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
Id = Annotated[str, Meta(pattern=r"\A[0-9a-z]{4,64}\Z")]
Count = Annotated[int, Meta(ge=0, lt=2**53)]
Time = Annotated[float, Meta(ge=0, lt=10**11)]


class _Line(Struct, tag_field="type", tag=str.lower):
    pass


class Header(_Line):
    format: str
    version: int


class Project(_Line):
    id: Hex
    name: str
    root: str
    renamed: bool
    excluded: bool
    keys: list[tuple[str, bool]]  # each, and whether a merge brought it
    dismissals: list[tuple[str, str]]


class Entry(Struct, omit_defaults=True):
    """Of the change log."""

    device: str
    seq: Count
    clock: Annotated[str, Meta(pattern=r"\A[0-3][0-9a-f]{15}\Z")]
    batch: str
    action: str
    author: str
    undoes: str
    fields: dict[str, Any]
    follows: str = ""


class Memory(_Line):
    id: Id
    fields: dict[str, Any]
    history: list[Entry]


class Handoff(Memory):
    pass


class Origin(Struct, omit_defaults=True):
    """The part of a session's row that means the same on any machine."""

    agent: str
    id: str
    project: Hex | None
    root: str
    worktree: str
    branch: str
    head: str
    transcript: str
    off: bool
    attended: bool
    read_from: Time
    send_from: Time
    device: str = ""


# seq, time, kind, call, tool, target, outcome, error, subagent, signature
StepRow = tuple[Count, Time, str, str | None, str, str, str, str, bool, str]


class Session(_Line):
    session: Origin
    facts: dict[str, Any]
    steps: list[StepRow]
    records: list[tuple[Hex, Count]]


class Turn(_Line):
    agent: str
    session: str
    key: Hex
    uuid: str
    seq: Count
    time: Time
    voice: Voice
    text: str


class End(_Line):
    lines: int  # between the header and this one
    checksum: str


Line = Header | Project | Memory | Handoff | Session | Turn | End
