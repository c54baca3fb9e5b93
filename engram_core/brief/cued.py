"""Finds the memories whose cues a prompt or a tool call brings up. Hooks import this."""

from __future__ import annotations

import os

from engram_core.model.cues import PHRASE, Moment
from engram_core.store import deliveries, triggers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Event
    from engram_core.store.connection import Connection

_MOST_BY_MODELS_CUES = 6  # in one session


def memories_due(
    db: Connection, project: str, event: Event, prompt: str, with_models: bool
) -> dict[str, str]:
    """Returns why each is due, by its id. The user's own cues come first, and always count."""
    moment = _moment_of(event, prompt)
    candidates = triggers.candidates(db, project, moment, with_models)
    matching = [trigger for trigger in candidates if moment.brings_up(trigger.kind, trigger.subject)]
    if not matching:
        return {}

    earlier = deliveries.to_session(db, event["session"])
    has_already = set(event.get("briefed", ()))
    if not event.get("subagent"):
        has_already.update(delivery.memory for delivery in earlier if delivery.why == deliveries.BRIEF)
    models_left = _MOST_BY_MODELS_CUES - sum(delivery.why.startswith(deliveries.CUE) for delivery in earlier)
    due: dict[str, str] = {}
    for trigger in matching:
        if trigger.memory in due:
            continue
        if not trigger.by_hand:
            if models_left <= 0 or trigger.memory in has_already or _arose_here(db, event, trigger.memory):
                continue
            models_left -= 1
        cue = trigger.subject if trigger.kind == PHRASE else f"{trigger.kind}:{trigger.subject}"
        due[trigger.memory] = deliveries.CUE + cue
    return due


def _arose_here(db: Connection, event: Event, memory_id: str) -> bool:
    memory = deliveries.tellable(db, memory_id)
    return memory is not None and memory.session == event["session"]


def _moment_of(event: Event, prompt: str) -> Moment:
    call = event.get("call")
    moment = Moment(prompt, call["command"] if call else "")
    root = event["place"]["root"]
    named = moment.possible_paths()
    if call:
        folder = call["cwd"] or root
        named = [os.path.join(folder, path) for path in [*call["files"], *named]]
    relative = [_relative_to(root, path) for path in named]
    moment.paths = [path for path in relative if path]
    return moment


def _relative_to(root: str, path: str) -> str:
    """Returns "" for a path outside the repository."""
    inside = os.path.join(root, "")
    absolute = os.path.normpath(os.path.join(root, path))
    if not absolute.startswith(inside):
        absolute = os.path.realpath(absolute)  # the root's own links are resolved
    if not absolute.startswith(inside):
        return ""
    return absolute.removeprefix(inside).replace(os.sep, "/")
