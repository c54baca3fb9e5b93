"""What a session made: its commits, its pull requests and its plans. Only their headlines are kept."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from engram_core.model.ranges import check_ranges

Kind = Literal["commit", "pull_request", "plan"]

DRAFT = "draft"  # the ref of a plan that the agent has written down, and not yet had approved
# Of one session. Past that, the oldest gives way.
MOST: dict[Kind, int] = {"commit": 300, "pull_request": 50, "plan": 20}
# In characters, of one thing. Each is more than a reading gives, as forgetting can lengthen a text.
_LONGEST_REF = 1000
_LONGEST_TEXTS = 30_000


@dataclass(frozen=True, slots=True)
class Made:
    """One thing, redacted. The field names are part of the stored format."""

    kind: Kind
    title: str  # of a commit, its subject
    headings: list[str] = field(default_factory=list)  # a plan's
    ref: str = ""  # where known: a commit's branch, a pull request's number, or a plan's file
    time: float = 0

    @property
    def number(self) -> int | None:
        """Returns a pull request's, if it is known."""
        return int(self.ref) if self.kind == "pull_request" and self.ref.isdecimal() else None

    def with_texts(self, change: Callable[[str], str]) -> "Made":
        return replace(self, title=change(self.title), headings=[change(text) for text in self.headings])


class Making(NamedTuple):
    """A change to the list of what a session made."""

    effect: Literal[
        "add",
        "revise",  # it takes the place of the last with its ref, as an amended commit does
        "approve",  # the draft is accepted, with this text if there is one
        "reject",  # the draft is turned down
        "unknown",  # a call of an earlier read has ended, and may have made something
    ]
    made: Made | None = None
    title: str = ""  # for the session, where the user's message is a plan


def texts_of(things: Iterable[Made]) -> Iterator[str]:
    for made in things:
        yield made.title
        yield from made.headings


def check(things: list[Made]) -> None:
    """Raises ValueError if a list from an export or another device is more than any session keeps."""
    if len(things) > sum(MOST.values()):
        raise ValueError("its list of what was made is too long")
    for made in things:
        check_ranges({"time": made.time})
        if len(made.ref) > _LONGEST_REF or sum(len(text) + 1 for text in texts_of([made])) > _LONGEST_TEXTS:
            raise ValueError(f"the text of a {made.kind.replace('_', ' ')} is too long")


def after(things: list[Made], making: Making, time: float) -> list[Made]:
    """Returns the list with the change made. It is in order of time."""
    made = making.made
    if making.effect in ("approve", "reject"):
        drafts = [other for other in things if _is_draft(other)]
        things = [other for other in things if not _is_draft(other)]
        if making.effect == "approve" and made is None and drafts:
            made = replace(drafts[-1], ref="")
    if made is None:
        return things

    if making.effect == "revise" and (earlier := _earlier_version(things, made)):
        things = [other for other in things if other is not earlier]
        made = replace(made, ref=made.ref or earlier.ref)
    things = [other for other in things if (other.kind, other.title) != (made.kind, made.title)]
    of_its_kind = [other for other in things if other.kind == made.kind]
    if len(of_its_kind) >= MOST[made.kind]:
        things.remove(of_its_kind[0])
    return [*things, replace(made, time=time)]


def _is_draft(made: Made) -> bool:
    return made.kind == "plan" and made.ref == DRAFT


def _earlier_version(things: list[Made], made: Made) -> Made | None:
    """A ref that is not known may be any, except that a plan without one has no file."""
    for other in reversed(things):
        may_be_any = made.kind != "plan" and not (made.ref and other.ref)
        if other.kind == made.kind and (other.ref == made.ref or may_be_any):
            return other
    return None
