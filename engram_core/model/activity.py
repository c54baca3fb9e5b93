"""What a session did, as those who look at it are told."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Activity:
    """A session's steps, added up."""

    tools: dict[str, int]  # how many calls each had, the most used first
    files: list[str]  # those edited
    errors: int
