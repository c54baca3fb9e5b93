"""What a prompt's transcript is made of: lines, each of pieces that are cut on their own."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from engram_core.text.regexes import regex
from engram_core.text.strings import defang

LEFT_OUT = "[…]"
NEW_LINE = "\n  "  # indented, so that no line of a text can pass for the start of a turn
WHOLE = 2**30

_SHARE_OF_THE_END = 0.4
# Half a word or number can mislead. A longer run without a space is a path, or in a script that has none.
_LAST_WORD = regex(r"\s\S{0,25}\Z")
_FIRST_WORD = regex(r"\A\S{0,25}\s")

_CODE_BLOCK = regex(r"^[ \t]*```.*\n(?:(?![ \t]*```).*\n){4,}+[ \t]*```[ \t]*$", re.MULTILINE)
_TABLE_RULE = regex(r"^[ \t]*[|-][ |:-]{2,}$", re.MULTILINE)
# How a report tends to start: "Perfect! Now I have all that I need. Let me write it up:".
_THROAT_CLEARING = regex(
    r"\A(?:(?:Perfect|Excellent|Great|Good)[.!,] )?(?:Now I|I now) have [^\n.:]{0,150}\.\s+"
    r"(?:(?:Let me|Here is|Here's) [^\n.:]{0,150}[.:]\n)?"
)
_PADDING = regex(r"[ \t]{2,}")


class Claim(Enum):
    """In the order in which they get room."""

    OWN_WORDS = auto()
    LAST_REPLY = auto()
    KEY_FACT = auto()  # a commit, a chosen option, or a call without a result
    GIST = auto()  # the first few hundred characters of what matters next
    REST = auto()


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    weight: float  # the heavier it is, the less of it is cut
    claim: Claim = Claim.REST
    claimed: int = 0  # the characters that its claim covers; for more it competes with the rest
    abridged: str = ""  # what is cut in the text's place, if that does not fit whole


@dataclass(frozen=True, slots=True)
class Line:
    """One turn, or the steps between two turns."""

    label: str
    pieces: list[Piece]
    separator: str = NEW_LINE


def shown(text: str) -> str:
    """Returns a text as it stands in a line: indented, without blank lines, and with no harmful tag."""
    return defang(NEW_LINE.join(line.rstrip() for line in text.splitlines() if line.strip()))


def abridged(text: str) -> str:
    """Returns a text as it is shown, but without what says least, such as longer code blocks."""
    prose = _TABLE_RULE.sub("", _CODE_BLOCK.sub(LEFT_OUT, _THROAT_CLEARING.sub("", text)))
    return shown(_PADDING.sub(" ", prose))


def ends_of(text: str, limit: int) -> str:
    """Shortens a shown text to its start and its end, between words."""
    if len(text) <= limit:
        return text
    room = limit - len(f" {LEFT_OUT} ")
    end_length = int(room * _SHARE_OF_THE_END)
    start = _LAST_WORD.sub("", text[: room - end_length]).rstrip()
    end = _FIRST_WORD.sub("", text[-end_length:]).lstrip()
    return f"{start.removesuffix(LEFT_OUT).rstrip()} {LEFT_OUT} {end.removeprefix(LEFT_OUT).lstrip()}"
