"""Patterns, and the counts that they are detected from."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from engram_core.text import hint_wording
from engram_core.text.strings import clip, counted, fingerprint, some_of

PatternKind = Literal["error", "co-edit", "command", "hot-file", "tool-use", "streak"]

OWN_TESTS = "own-tests"  # the key of the one co-edit that stands for every file and its own test

_SECTIONS = ("command", "error", "rule", "co-edit", "hot-file", "tool-use", "streak")
_MOST_SHOWN = {"command": 6, "error": 8, "rule": 5, "co-edit": 5}


@dataclass(slots=True)
class Sighting:
    """Something that one session showed, such as an edited file or an error's signature."""

    kind: str
    key: str
    times: int  # how often the session showed it
    first: float
    last: float
    seq: int  # the step that is its evidence


@dataclass(frozen=True, slots=True)
class Tally:
    """The running count of a project's sightings of one thing."""

    kind: str
    key: str
    sessions: int
    times: int


class FilePair(NamedTuple):
    """Two files that were edited in the same sessions."""

    files: tuple[str, str]
    sessions_together: int
    sessions_each: tuple[int, int]  # for each file, all the sessions that edited it


class Occurrences(NamedTuple):
    """In how many sessions something was seen, and when."""

    sessions: int
    first: float
    last: float
    newest_sessions: list[int]


class SessionStart(NamedTuple):
    time: float
    session: int


class Attempt(NamedTuple):
    """What tells whether one session is another try at an earlier one."""

    title: str
    first: float
    last: float
    files: frozenset[str]  # those edited
    was_given_up: bool


class SessionFriction(NamedTuple):
    """An attended session, and the signals that it showed."""

    session: int
    start: float
    signals: dict[str, Sighting]


@dataclass(frozen=True, slots=True)
class Fix:
    """Something that was done between an error and the next success of the same command."""

    # "run", "edit", or "instead" for another form of the command that failed. A remedy for a refused flag is
    # "without" or "replace".
    action: str
    target: str  # the command or the file
    times: int

    def told(self, quote: Callable[[str], str]) -> str:
        """Returns the fix in words, such as "running make", with its target formatted by `quote`."""
        return hint_wording.told(self.action, quote(self.target))


@dataclass(slots=True)
class Pattern:
    """Something that a project's sessions show again and again. It is stored as JSON under these names."""

    project: str
    kind: PatternKind
    key: str  # a hash that stays the same while the pattern lasts
    title: str
    count: int  # of sessions
    first: float
    last: float
    sessions: list[int]  # the last few, newest first
    files: list[str] = field(default_factory=list)
    # Error or command: the command. Tool use: the tool's shares of all calls.
    # Co-edit: the file that changes least often, or for the convention how tests are named and placed.
    # Hot file: a remark on the sessions that its count leaves out.
    subject: str = ""
    # Error, command, hot file or tool use: the key of its sightings. Streak: its first and last day.
    source: str = ""
    fixes: list[Fix] = field(default_factory=list)
    # Error: how often its command passed afterwards. Hot file or convention: how many sessions edited
    # anything. Co-edit: how many edited its subject.
    out_of: int = 0
    hint: str = ""
    dismissed: bool = False
    folded: bool = False  # it is true but hardly worth reading, so a report shows it only on request
    weight: float = 1  # what each of its sessions counts for in `ranked`
    cause: str = ""  # error: its kind, as in `patterns.naming.Named`
    distinct_fixes: list[Fix] = field(default_factory=list)  # error: its fixes for a reader, each remedy once
    rule: str = ""  # error: the lint rule that was broken, if it is one
    demand: str = ""  # what that rule asks for
    message: str = ""  # that rule's latest message
    told_with: str = ""  # command: the key of the command on whose line a report names it
    also: list[tuple[str, int]] = field(default_factory=list)  # those commands and their counts, by `ranked`

    @property
    def id(self) -> str:
        return "p" + fingerprint(f"{self.project}/{self.kind}/{self.key}")[:11]

    @property
    def is_convention(self) -> bool:
        """Returns whether it stands for every file and its own test. Its files are then an example."""
        return self.kind == "co-edit" and self.key == OWN_TESTS

    @property
    def section(self) -> str:
        """Returns the part of a report that it stands in: its kind, or "rule" for a lint rule."""
        return "rule" if self.rule else self.kind

    @property
    def is_shown(self) -> bool:
        """Returns whether a report has it by default."""
        return not (self.folded or self.dismissed)

    @property
    def summary(self) -> str:
        """Returns the pattern in one line."""
        sessions = counted(self.count, "session")
        match self.kind:
            case "co-edit" if self.is_convention:
                share = f"{self.count} of {self.out_of} sessions with edits"
                return f"When you change a file, update its own test too ({self.subject}), as in {share}"
            case "co-edit":
                return f"{some_of(self.files, 6)} changed together in {sessions}"
            case "error":
                failure = f"`{clip(self.subject, 60)}` failed in {sessions} with: {self.title}"
                return f"{failure}; {self.hint}" if self.hint else failure
            case "command" if self.also:
                others = " and ".join(f"{command} ({count})" for command, count in self.also)
                return f"{self.title} ({sessions}), also with {others}"
            case "hot-file":
                share = f"{self.count} of {self.out_of} sessions with edits{self.subject}"
                return f"{self.files[0]} changed in {share}"
            case "tool-use":
                return f"{self.title}: {self.subject}"
            case _:
                return f"{self.title} ({sessions})"


def ranked(patterns: Iterable[Pattern]) -> list[Pattern]:
    """Returns one project's patterns in the order of a report, and folds all but a section's first few.

    The folded ones come last. Within a section, the one with the most sessions by weight comes first.
    """
    best_first = sorted(patterns, key=_rank)
    _join_commands(best_first)
    shown = Counter[str]()
    for pattern in best_first:
        if pattern.is_shown:
            shown[pattern.section] += 1
            pattern.folded = shown[pattern.section] > _MOST_SHOWN.get(pattern.section, 0)
    return sorted(best_first, key=lambda pattern: pattern.folded)


def _join_commands(patterns: list[Pattern]) -> None:
    """Names each command on the line that it is told with. If that is dismissed, it stands alone."""
    shown = {pattern.key: pattern for pattern in patterns if pattern.is_shown}
    for pattern in patterns:
        if not pattern.told_with or pattern.dismissed:
            continue
        if pattern.told_with in shown:
            shown[pattern.told_with].also.append((pattern.subject, pattern.count))
        else:
            pattern.folded = False


def _rank(pattern: Pattern) -> tuple[int, float, float, str]:
    return _SECTIONS.index(pattern.section), -pattern.weight * pattern.count, -pattern.last, pattern.title
