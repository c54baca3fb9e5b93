"""One session's steps to its sightings: the small facts that patterns are counted from."""

import heapq
import re
from collections.abc import Iterator
from datetime import date

from engram_core.model.pattern import Sighting
from engram_core.model.session import Step
from engram_core.patterns import fixes, friction, habits

SWEEPING = 15  # a session that changes more files than this says nothing about which belong together
_IN_A_WORKTREE = re.compile(r"^\.(?:claude/)?worktrees/[^/]+/")
_OUTSIDE = re.compile(r"[/\\]|~/|[A-Za-z]:[/\\]")


def sightings_in(steps: list[Step], attended: bool) -> list[Sighting]:
    """One for each kind and key, with how often it was seen and its last step."""
    merged: dict[tuple[str, str], Sighting] = {}
    for kind, key, step in _seen(steps, attended):
        sighting = merged.setdefault((kind, key), Sighting(kind, key, 0, step.time, step.time, step.seq))
        sighting.times += 1
        sighting.first, sighting.last = min(sighting.first, step.time), max(sighting.last, step.time)
        sighting.seq = step.seq
    return list(merged.values())


def _seen(steps: list[Step], attended: bool) -> Iterator[tuple[str, str, Step]]:
    main = [step for step in steps if not step.subagent]
    # Subagents' files are read after the main one, so only the clock says when they acted.
    ordered = list(heapq.merge(main, (step for step in steps if step.subagent), key=lambda step: step.time))
    edits = {step.seq: path for step in ordered if (path := _project_file(step))}
    if len(set(edits.values())) <= SWEEPING:
        for step in ordered:
            if step.seq in edits:
                yield "file", edits[step.seq], step
                yield "editing", "", step
    else:
        yield "sweeping", "", ordered[-1]
    for step in ordered:
        if step.tool:
            yield "tool", step.tool, step
        if step.kind == "run" and step.outcome == "ok":
            yield from (("command", key, step) for key in habits.command_keys(step.target))
    yield from fixes.errors_and_fixes(ordered, edits)
    if attended and (prompts := [step for step in main if step.kind == "prompt"]):
        yield "start", "", prompts[0]
        yield from (("day", date.fromtimestamp(step.time).isoformat(), step) for step in prompts)
    yield from friction.signals_in(main)


def _project_file(step: Step) -> str:
    """Plans and scratch files outside the project make no patterns."""
    return (
        _IN_A_WORKTREE.sub("", step.target) if step.changed_file and not _OUTSIDE.match(step.target) else ""
    )
