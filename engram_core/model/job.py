"""Work that waits in the queue."""

from dataclasses import dataclass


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
