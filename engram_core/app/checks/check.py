"""The result of one check."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Check:
    name: str
    level: Level
    detail: str  # with the remedy, unless it is ok

    @property
    def has_failed(self) -> bool:
        return self.level == "failed"
