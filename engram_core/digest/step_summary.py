"""Puts steps into words for the model: "edited a.py" and "FAILED `make` (no rule)"."""

from itertools import groupby
from typing import Literal, NamedTuple

from engram_core.model.session import Step
from engram_core.text import shell
from engram_core.text.regexes import regex
from engram_core.text.strings import clip, some_of

_MOST_FILES_NAMED = 8
_LONGEST_COMMAND = 110
_LONGEST_ERROR = 110
_PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")
_PUBLISHING = regex(r"\bgit (?:-C \S+ )?(?:push|merge|tag)\s|\b(?:gh|glab) \w+ (?:create|merge|close)\b")

Kind = Literal[
    "unanswered",  # a call without a result
    "milestone",  # the user's verdict on a call, or a push
    "failure",  # of a command
    "work",
    "look",  # a command that only reads
]


class Phrase(NamedTuple):
    text: str
    kind: Kind
    seq: int  # of the last step that it tells of


def steps_to_tell(steps: list[Step]) -> list[Step]:
    """Returns the steps that matter. Of those that read alike it keeps the last, as the order is evidence."""
    last_by_words = {_describe(step): step for step in steps if _matters(step)}
    return sorted(last_by_words.values(), key=lambda step: step.seq)


def phrases_for(steps: list[Step]) -> list[Phrase]:
    phrases = []
    for are_edits, group in groupby(steps, key=lambda step: step.changed_file):
        if are_edits:
            edits = list(group)
            files = some_of([step.target for step in edits], _MOST_FILES_NAMED)
            phrases.append(Phrase(f"edited {files}", "work", edits[-1].seq))
        else:
            phrases += [Phrase(_describe(step), kind_of(step), step.seq) for step in group]
    return [phrase._replace(text=" ".join(phrase.text.split())) for phrase in phrases]


def is_about_a_plan(step: Step) -> bool:
    return step.tool in _PLAN_TOOLS


def _matters(step: Step) -> bool:
    """Returns whether the model should hear of a step. Reading and searching matter only when they fail."""
    if step.outcome == "cancelled":
        return False
    if step.outcome in ("error", "rejected") or is_about_a_plan(step):
        return True
    # An MCP tool may have changed the world outside.
    return step.kind != "other" or step.tool.startswith("mcp__")


def kind_of(step: Step) -> Kind:
    if step.call:
        return "unanswered"
    if step.kind == "interrupt" or step.outcome == "rejected" or is_about_a_plan(step):
        return "milestone"
    if step.kind == "run" and _PUBLISHING.search(f"{step.target} "):
        return "milestone"
    if step.kind == "run" and shell.only_looks(step.target):
        return "look"
    return "failure" if step.failed and step.kind == "run" else "work"


def _describe(step: Step) -> str:
    """Returns a phrase that starts with the outcome, so that the outcome survives when the phrase is cut."""
    if step.kind == "interrupt":
        return "the user interrupted"
    if step.kind == "compaction":
        return "context compacted"
    if step.changed_file:
        return f"edited {step.target}"

    call = _name_of_call(step)
    if step.outcome == "ok" and not step.failed:
        return "user APPROVED the plan" if is_about_a_plan(step) else f"ran {call}"
    if step.outcome in ("ok", "error") and step.error:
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
