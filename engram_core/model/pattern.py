"""Patterns, and the counts that they are detected from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from engram_core.text.strings import clip, counted, fingerprint, some_of

PatternKind = Literal["error", "co-edit", "command", "hot-file", "tool-use", "streak"]


@dataclass(slots=True)
class Sighting:
    """Something that one session showed, such as an edited file or an error's signature."""

    kind: str
    key: str
    times: int
    first: float
    last: float
    seq: int  # the step that is its evidence


@dataclass(frozen=True, slots=True)
class Tally:
    """A project's sightings of one thing."""

    kind: str
    key: str
    sessions: int
    times: int


class Pair(NamedTuple):
    files: tuple[str, str]
    together: int  # sessions
    apart: tuple[int, int]  # each file's own, those included


class Seen(NamedTuple):
    sessions: int
    first: float
    last: float
    newest: list[int]


@dataclass(frozen=True, slots=True)
class Fix:
    action: str  # "run", "edit", or "instead" for another form of the command that failed
    target: str
    times: int

    def told(self, quote: Callable[[str], str]) -> str:
        verb = "editing" if self.action == "edit" else "running"
        return f"{verb} {quote(self.target)}" + (" instead" if self.action == "instead" else "")


@dataclass(slots=True)
class Pattern:
    project: str
    kind: PatternKind
    key: str  # a hash that stays the same while the pattern lasts
    title: str
    count: int  # sessions
    first: float
    last: float
    sessions: list[int]  # the last few, newest first
    files: list[str] = field(default_factory=list)
    subject: str = ""  # the command that failed or is used; a tool's shares; what a hot file's count omits
    source: str = ""  # the key of its sightings, where neither `key` nor `files` is
    fixes: list[Fix] = field(default_factory=list)
    out_of: int = 0  # how often an error's command passed afterwards; for a hot file, sessions with edits
    hint: str = ""
    dismissed: bool = False

    @property
    def id(self) -> str:
        return "p" + fingerprint(f"{self.project}/{self.kind}/{self.key}")[:11]

    @property
    def summary(self) -> str:
        sessions = counted(self.count, "session")
        match self.kind:
            case "co-edit":
                return f"{some_of(self.files, 6)} changed together in {sessions}"
            case "error":
                seen = f"`{clip(self.subject, 60)}` failed in {sessions} with: {self.title}"
                return f"{seen}; {self.hint}" if self.hint else seen
            case "hot-file":
                share = f"{self.count} of {self.out_of} sessions with edits{self.subject}"
                return f"{self.files[0]} changed in {share}"
            case "tool-use":
                return f"{self.title}: {self.subject}"
        return f"{self.title} ({sessions})"
