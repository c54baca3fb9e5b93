"""A request about how to work, which the user put as a task or a question and not as a rule."""

from dataclasses import dataclass, field
from typing import Literal

RequestState = Literal["active", "dropped", "retracted", "forgotten"]


@dataclass(frozen=True, slots=True)
class WorkRequest:
    """One session's asking. Those of one project and topic are the same request, made again."""

    id: str
    project: str
    topic: str
    text: str
    quote: str  # the user's own words
    origin: str  # the agent that was asked
    session: str
    time: float
    evidence: list[str] = field(default_factory=list)  # hashes of its turn, quote and text
    state: RequestState = "active"
