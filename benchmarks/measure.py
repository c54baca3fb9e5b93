"""One line of a benchmark's table."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    unit: str
    must: float | None = None  # the most that the value may be
    detail: str = ""

    @property
    def is_missed(self) -> bool:
        return self.must is not None and self.value > self.must

    def __str__(self) -> str:
        return f"{self.name:<56}{self.value:>7.2f}{self.unit:<4}{self._verdict():<16}{self.detail}"

    def _verdict(self) -> str:
        if self.must is None:
            return ""
        word = "MISSES" if self.is_missed else "within"
        return f"{word} {self.must:g}{self.unit}"


def report(measures: Iterable[Measure]) -> bool:
    """Prints each measure as it comes, and returns whether any is missed."""
    missed = False
    for measure in measures:
        print(measure, flush=True)
        missed |= measure.is_missed
    return missed
