"""A stretch of time, and the moments at which a session was at work."""

import math
from dataclasses import dataclass

from engram_core.model.session import Facts, Step
from engram_core.text import moments

_NO_WORK = ("interrupt", "compaction")


@dataclass(frozen=True)
class Span:
    start: float = 0
    end: float = math.inf  # the first moment outside it

    @classmethod
    def typed(cls, since: str, until: str) -> "Span":
        """Raises Invalid for what is no time, and for a span that ends before it starts."""
        start, end = moments.between(since, until)
        return cls(start or 0, math.inf if end is None else end)

    def __contains__(self, moment: float) -> bool:
        return self.start <= moment < self.end


def moments_of_work(facts: Facts, steps: list[Step]) -> list[float]:
    """Returns the times of its prompts and tool calls. A session that only stood open has none meanwhile."""
    times: list[float] = [step.time for step in steps if step.kind not in _NO_WORK]
    times += [made.time for made in facts.made if made.time]
    if facts.is_summary or not times:  # another device sends no steps but the last edits
        times += [facts.first_at, facts.last_at]
    return times
