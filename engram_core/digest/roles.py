"""Tells what part each turn plays in a session."""

from itertools import pairwise
from typing import Literal

from engram_core.digest.choices import is_bare_answer
from engram_core.digest.step_summary import is_about_a_plan
from engram_core.model.session import Step, Turn

Role = Literal[
    "last reply",
    "conclusion",  # a reply that ends a turn, a question, a recap, or a plan that no other has replaced
    "offer",  # a conclusion without which the answer, such as "yes" or "2", makes no sense
    "narration",  # what the agent says between tool calls
    "approved plan",
    "discarded plan",
    "report",
    "commit",
    "form",
    "prompt",  # or anything else that is said in the user's role
]

_LONGEST_NARRATION = 600  # characters; more is a finding, even if a tool call follows it


def roles_of(events: list[Turn | Step]) -> dict[Turn, Role]:
    turns = [event for event in events if isinstance(event, Turn)]
    roles = {turn: _role_by_voice(turn) for turn in turns}
    for turn, answer in pairwise(turns):
        if turn.voice == "reply" and answer.human and is_bare_answer(answer.text):
            roles[turn] = "offer"
    for event, following in pairwise(events):
        if isinstance(event, Turn) and _is_narration(event, following):
            roles[event] = "narration"
    roles.update(_roles_of_plans(events))
    replies = [turn for turn in turns if turn.voice == "reply"]
    if replies:
        roles[replies[-1]] = "last reply"
    return roles


def _role_by_voice(turn: Turn) -> Role:
    if turn.voice == "report":
        return "report"
    if turn.voice == "form":
        return "form"
    if turn.voice == "commit":
        return "commit"
    return "prompt" if turn.human else "conclusion"


def _is_narration(turn: Turn, following: Turn | Step) -> bool:
    if turn.voice != "reply" or len(turn.text) > _LONGEST_NARRATION:
        return False
    if isinstance(following, Step):
        return bool(following.tool)
    return following.voice in ("commit", "plan")  # each stands where its call was made


def _roles_of_plans(events: list[Turn | Step]) -> dict[Turn, Role]:
    """A plan that no tool call puts to the user was approved before, and handed over to a fresh context."""
    roles: dict[Turn, Role] = {}
    last_plan = None
    unapproved = None
    for event in events:
        if isinstance(event, Turn) and event.voice == "plan":
            if unapproved:
                roles[unapproved] = "discarded plan"
            roles[event] = "approved plan"
            last_plan = event
            unapproved = None
        elif isinstance(event, Step) and is_about_a_plan(event) and event.outcome == "rejected" and last_plan:
            roles[last_plan] = "conclusion"
            unapproved = last_plan
    return roles
