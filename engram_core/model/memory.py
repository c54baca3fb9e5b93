"""Memories, handoffs and the entries of the change log."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from engram_core.text.strings import comparable, fingerprint

MemoryKind = Literal["preference", "decision", "fact", "bugfix", "discovery", "reference"]
Entity = Literal["memories", "handoffs"]
Scope = Literal["global", "project"]

USER = "user"  # in place of an agent's name, for what the user wrote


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


def topic_of(text: str) -> str:
    """`Python packaging` and `python_packaging` are one topic."""
    return "-".join(re.findall(r"[^\W_][^\s_/-]*", text.casefold()))


def words_evidence(text: str) -> str:
    return f"words:{fingerprint(comparable(text))}"
