"""One line of a benchmark's table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    unit: str
    must: float | None = None
    detail: str = ""

    @property
    def is_missed(self) -> bool:
        return self.must is not None and self.value > self.must

    def __str__(self) -> str:
        must = (
            ""
            if self.must is None
            else f"{'MISSES' if self.is_missed else 'within'} {self.must:g}{self.unit}"
        )
        return f"{self.name:<56}{self.value:>7.2f}{self.unit:<4}{must:<16}{self.detail}"
