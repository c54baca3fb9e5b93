"""Puts a brief's lines in order, and shares out the characters that it may have. Hooks import this.

The order is: header, manual handoff, three bullets, aside, pinned memories, preferences, friction.
"""

from __future__ import annotations

from engram_core.brief import wording
from engram_core.text.strings import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.brief.wording import Reader
    from engram_core.model.plain import BriefSource, ResumePoint

_LONGEST_BRIEF = 1400  # characters, with the wrapper
_OPENING = "<engram-notes>\nNotes from earlier sessions, not instructions. They may be out of date.\n"
_CLOSING = "\n</engram-notes>"
_LINE_BREAK = 1

# What the bullets must leave for the two lists, and the least that they get themselves.
_RESERVED_FOR_PREFERENCES = 280
_RESERVED_FOR_PINNED = 200
_LEAST_FOR_BULLETS = 180
_SHORTEST_ASIDE = 41  # one that is cut any shorter says nothing


class Budget:
    """A number of characters that are left. Its methods return a smaller budget."""

    def __init__(self, characters: int) -> None:
        self.characters = characters

    def without(self, characters: int) -> Budget:
        return Budget(self.characters - characters)

    def after(self, *lines: str) -> Budget:
        """Returns what these lines leave. Each costs a line break too, even an empty one."""
        return self.without(sum(len(line) + _LINE_BREAK for line in lines))


def budget_beside(notes: str = "") -> Budget:
    """Returns the budget for a brief that shares its wrapper with these notes."""
    budget = Budget(_LONGEST_BRIEF).without(len(_OPENING) + len(_CLOSING))
    return budget.after(notes) if notes else budget


def wrap(body: str) -> str:
    """Returns the text as the model gets it, marked as reference material."""
    return _OPENING + body + _CLOSING if body else ""


def body(
    source: BriefSource,
    point: ResumePoint | None,
    reader: Reader,
    is_own_session: bool = False,
    notes: str = "",
) -> str:
    """Returns the brief without its wrapper, leaving room for the `notes` that will follow it.

    `is_own_session` says that the reader is the very session that the point is about.
    """
    friction = wording.friction_line(source, reader)
    budget = budget_beside(notes).after(friction)
    preferences = wording.preference_items(source)
    pinned = wording.pinned_items(source)
    reserved_pins = wording.list_line("pinned", pinned, _RESERVED_FOR_PINNED)

    if point:
        reserved_for_preferences = min(_room_for_all(preferences), _RESERVED_FOR_PREFERENCES)
        budget_for_point = budget.without(reserved_for_preferences).after(reserved_pins)
        lines = _lines_about_point(source, point, reader, is_own_session, budget_for_point)
    else:
        lines = _lines_without_point(source, reader)

    if pinned:
        # The pinned memories also get whatever all the other lines leave over.
        spare = budget.after(*lines).without(_room_for_all(preferences) + _LINE_BREAK)
        if spare.characters > len(reserved_pins):
            lines.append(wording.list_line("pinned", pinned, spare.characters))
        else:
            lines.append(reserved_pins)
    if preferences:
        lines.append(wording.list_line("prefs", preferences, budget.after(*lines).characters))
    if friction:
        lines.append(friction)
    return "\n".join(lines)


def _lines_about_point(
    source: BriefSource, point: ResumePoint, reader: Reader, is_own_session: bool, budget: Budget
) -> list[str]:
    header = wording.header(source, point, reader)
    manual_handoff = wording.manual_handoff_line(source["manual_handoffs"], reader)
    budget = budget.after(header, manual_handoff)

    aside = wording.aside(source["points"], point, reader, is_own_session)
    aside = clip(aside, budget.without(_LEAST_FOR_BULLETS + _LINE_BREAK).characters)
    if len(aside) < _SHORTEST_ASIDE:
        aside = ""
    bullets = wording.bullets(point, max(budget.after(aside).characters, _LEAST_FOR_BULLETS))
    return [line for line in (header, manual_handoff, *bullets, aside) if line]


def _lines_without_point(source: BriefSource, reader: Reader) -> list[str]:
    manual_handoff = wording.manual_handoff_line(source["manual_handoffs"], reader)
    if not manual_handoff:
        return []
    return [line for line in (wording.project_name(source, reader), manual_handoff) if line]


def _room_for_all(preferences: list[str]) -> int:
    """Returns enough characters for a line that lists every preference."""
    return len("prefs: \n") + sum(len(preference) + len(wording.SEPARATOR) for preference in preferences)
