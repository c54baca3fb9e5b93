"""The callbacks through which a long use case reports how far it is."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# Takes how much is done, and of how much if that is known.
Progress = Callable[[int, int | None], object]

# For work in several stages: takes a stage's name, and gives its Progress for as long as the stage lasts.
Stages = Callable[[str], AbstractContextManager[Progress]]


def no_progress(done: int, total: int | None) -> None:
    """The Progress of a caller that shows none."""


@contextmanager
def no_stages(name: str) -> Iterator[Progress]:
    """The Stages of a caller that shows none."""
    yield no_progress
