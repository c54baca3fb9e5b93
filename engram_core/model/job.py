"""Work that waits in the queue."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Job:
    """One piece of work. A digest takes its route and its switches from its session."""

    kind: str  # one of those in `store.queue`
    session: int  # 0 for work that is not a session's
    subject: str  # what else it is about, such as a memory's id
    reason: str
    queued_at: float
    generation: int  # rises when it is queued again, so that finishing the older run keeps it
    attempts: int
    not_before: float
    error: str
    parked: bool
    checked: bool  # found to need a call, so there is no point in reading it until one can be made
