"""The `content` reducer: work that is not code, such as research or a post."""

from collections.abc import Sequence
from dataclasses import dataclass

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.model.reduction import Reduction
from engram_core.redaction.redactor import Redactor
from engram_core.text.strings import one_line, storable, text_hash


@dataclass(frozen=True)
class Conclusion:
    """What came of a piece of work."""

    outcome: str = ""
    next_steps: Sequence[str] = ()


def reduce(text: str, conclusion: Conclusion, redact: Redactor) -> Reduction:
    """The text's first line is the title. The notes go last, as a brief shows only a memory's start."""
    everything = "".join([text, conclusion.outcome, *conclusion.next_steps])
    limits.check("the content", everything, limits.REDUCTION)
    # Each part is redacted before they are rearranged, as a private passage may run over several lines.
    first_line, _, notes = redact(storable(text)).strip().partition("\n")
    title = one_line(first_line).lstrip("# ")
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


def _sentence(words: str) -> str:
    """A brief runs a memory's lines together, so each needs an end."""
    return words if words.endswith(tuple(".!?:。！？")) else f"{words}."
