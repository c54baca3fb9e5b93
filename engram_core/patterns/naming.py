"""Gives a failed step the signatures that it counts under, whichever release stored it."""

from typing import NamedTuple

from engram_core.model.session import Step
from engram_core.text import causes, failures
from engram_core.text.output_lines import without_task


class Named(NamedTuple):
    """One error of a step."""

    signature: str
    kind: str  # as in `Cause`; else "trap" for a fault of the machine or the checkout, or "other"
    name: str = ""  # as in `Cause`


def errors_of(step: Step) -> list[Named]:
    """Returns one for each lint rule that the step broke, and else one, or none if it cannot be told."""
    if not step.failed:
        return []
    line = line_of(step)
    if step.kind == "run" and (named := causes.causes_in(line, step.target)):
        return [Named(cause.signature, cause.kind, cause.name) for cause in named]

    signature = step.signature
    if signature and step.kind == "run" and line != step.error:  # it was made with the task's name in it
        signature = failures.signature(failures.SHELL_TOOLS[0], step.target, line)
    if signature in ("", failures.HARMLESS):
        return []
    return [Named(signature, "trap" if causes.is_trap(line) else "other")]


def line_of(step: Step) -> str:
    return without_task(step.error).strip()
