"""A thread: a piece of unfinished work, which outlives the session that left it."""

from dataclasses import dataclass
from typing import Literal

ThreadState = Literal["active", "closed", "retracted", "forgotten"]


@dataclass(frozen=True, slots=True)
class Thread:
    id: str
    project: str
    branch: str
    text: str
    origin: str  # the user, or the agent whose session left it
    session: str  # the one that opened it; empty if the user did
    time: float  # when it was last touched, or when it ended
    created_at: float
    state: ThreadState = "active"
