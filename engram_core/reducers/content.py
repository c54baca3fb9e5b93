"""The `content` reducer: work that is not code, such as research or a post."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.model.reduction import Reduction
from engram_core.redaction.redactor import Redactor
from engram_core.text import front_matter
from engram_core.text.strings import one_line, storable, text_hash

_BYTE_ORDER_MARK = "\ufeff"
# Blank lines, comments, rules, the start of a code block, and lines that are only a picture.
_NO_TITLE = re.compile(r"\A(?:\s+|<!--(?s:.*?)-->|(?:[-=*_]{3,}|```\w*|!\[.*\))\r?(?:\n|\Z))*+")
_HEADING_MARK = re.compile(r"\A#+(?: |\Z)")
_UNDERLINE = re.compile(r"\A[-=]{3,}\r?(?:\n|\Z)")


@dataclass(frozen=True)
class Conclusion:
    """What came of a piece of work."""

    outcome: str = ""
    next_steps: Sequence[str] = ()


def reduce(text: str, conclusion: Conclusion, redact: Redactor) -> Reduction:
    """The notes go last, as a brief shows only a memory's start."""
    everything = "".join([text, conclusion.outcome, *conclusion.next_steps])
    limits.check("the content", everything, limits.REDUCTION)
    # Each part is redacted before they are rearranged, as a private passage may run over several lines.
    title, notes = _title_and_notes(redact(storable(text)))
    if not title:
        raise Invalid("the content has no title", "say in its first line what the work was")
    outcome = one_line(redact(storable(conclusion.outcome)))
    steps = [one_line(redact(storable(step))).rstrip(".") for step in conclusion.next_steps]

    lines = [_sentence(title)]
    if outcome:
        lines.append(_sentence(f"Outcome: {outcome}"))
    if any(steps):
        lines.append(_sentence(f"Next: {'; '.join(filter(None, steps))}"))
    lines.append(notes.strip())
    return Reduction("\n".join(lines), subject=text_hash(title), kind="discovery")


def _title_and_notes(text: str) -> tuple[str, str]:
    """What many documents begin with is no title, or each would replace the last."""
    title, body = front_matter.parted(text.lstrip(_BYTE_ORDER_MARK).strip())
    if not title:
        title, _, body = _NO_TITLE.sub("", body).partition("\n")
    return _HEADING_MARK.sub("", one_line(title)), _UNDERLINE.sub("", body)


def _sentence(words: str) -> str:
    """A brief runs a memory's lines together, so each needs an end."""
    return words if words.endswith(tuple(".!?:。！？")) else f"{words}."
