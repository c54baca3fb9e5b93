"""Regular expressions that are compiled on first use. Compiling is slow, and most processes need few."""

import re
from typing import AnyStr, cast


class DeferredPattern:
    """Stands for a compiled pattern. It keeps each method that is asked for, so later calls are direct."""

    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Takes the place of `re.compile` for a constant. Call its methods, as `re`'s functions refuse it."""
    return cast("re.Pattern[AnyStr]", DeferredPattern(pattern, flags))
