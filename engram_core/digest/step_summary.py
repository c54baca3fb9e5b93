"""Puts the steps between two turns into words for the model: "edited a.py; FAILED `make` (no rule)"."""

from collections.abc import Iterable
from itertools import groupby

from engram_core.model.session import Step
from engram_core.text.strings import clip, some_of

_MOST_FILES_NAMED = 8
_LONGEST_COMMAND = 110
_LONGEST_ERROR = 110


def summarise_steps(steps: list[Step]) -> str:
    """Returns one line about the steps that matter, or "" if none does."""
    steps_that_matter = [step for step in steps if _matters(step)]
    phrases = []
    for are_edits, group in groupby(steps_that_matter, key=lambda step: step.changed_file):
        if are_edits:
            files = list(dict.fromkeys(step.target for step in group))
            phrases.append("edited " + some_of(files, _MOST_FILES_NAMED))
        else:
            phrases.extend(_without_immediate_repeats(_describe(step) for step in group))
    summary = "; ".join(phrases)
    return " ".join(summary.split())


def _matters(step: Step) -> bool:
    """Returns whether the model should hear of a step. Reading and searching matter only when they fail."""
    if step.outcome == "cancelled":
        return False
    if step.outcome in ("error", "rejected"):
        return True
    # An MCP tool may have changed the world outside.
    return step.kind != "other" or step.tool.startswith("mcp__")


def _without_immediate_repeats(phrases: Iterable[str]) -> list[str]:
    return [phrase for phrase, _ in groupby(phrases)]


def _describe(step: Step) -> str:
    """Returns a phrase that starts with the outcome, so that the outcome survives when the line is cut."""
    if step.kind == "interrupt":
        return "the user interrupted"
    if step.kind == "compaction":
        return "context compacted"

    call = _name_of_call(step)
    if step.outcome == "ok":
        return f"ran {call}"
    if step.outcome == "error" and step.error:
        return f"FAILED {call} ({clip(step.error, _LONGEST_ERROR)})"
    if step.outcome == "error":
        return f"FAILED {call}"
    if step.outcome == "rejected":
        return f"user REJECTED {call}"
    return f"NO RESULT from {call}"


def _name_of_call(step: Step) -> str:
    if step.kind == "run":
        return f"`{clip(step.target, _LONGEST_COMMAND)}`"
    return f"{step.tool} {step.target}".strip()
