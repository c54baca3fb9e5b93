"""Turns one session's steps into its sightings: the small facts that patterns are counted from."""

import heapq
from collections.abc import Iterator, Mapping
from datetime import date

from engram_core.model.pattern import Sighting
from engram_core.model.session import Step
from engram_core.patterns import commands, fixes, friction, own_tests
from engram_core.patterns.observation import Observation
from engram_core.text.regexes import regex

_MOST_FILES = 15  # a session that edits more is a sweeping one
# The folder of a worktree inside the project, such as ".claude/worktrees/login/".
_WORKTREE_PREFIX = regex(r"^\.(?:claude/)?worktrees/[^/]+/")
# Paths inside the project are relative, so these are outside it: "/tmp/a", "~/a", "C:\a".
_ABSOLUTE_PATH = regex(r"[/\\]|~/|[A-Za-z]:[/\\]")


def sightings_in(steps: list[Step], attended: bool) -> list[Sighting]:
    """Returns one sighting for each kind and key. Its evidence is the step of its last observation."""
    sightings: dict[tuple[str, str], Sighting] = {}
    for kind, key, step in _observations(steps, attended):
        sighting = sightings.get((kind, key))
        if sighting is None:
            sightings[kind, key] = Sighting(kind, key, times=1, first=step.time, last=step.time, seq=step.seq)
        else:
            sighting.times += 1
            sighting.first = min(sighting.first, step.time)
            sighting.last = max(sighting.last, step.time)
            sighting.seq = step.seq
    return list(sightings.values())


def _observations(steps: list[Step], attended: bool) -> Iterator[Observation]:
    main_steps = [step for step in steps if not step.subagent]
    subagent_steps = [step for step in steps if step.subagent]
    # Subagents' transcripts are read after the main one, so only the clock says when they acted.
    all_steps = list(heapq.merge(main_steps, subagent_steps, key=lambda step: step.time))
    edited_files = _edited_files(all_steps)

    yield from _edits(all_steps, edited_files)
    yield from _tools_and_commands(all_steps)
    yield from fixes.errors_and_fixes(all_steps, edited_files)
    if attended:
        yield from _start_and_days(main_steps)
    yield from friction.signals_in(fixes.without_second_looks(main_steps))


def _edited_files(steps: list[Step]) -> dict[int, str]:
    """Returns the file that each step edited, by the step's number.

    Files outside the project, such as plans and scratch files, make no patterns and are left out.
    """
    files = {}
    for step in steps:
        if step.changed_file and not _ABSOLUTE_PATH.match(step.target):
            path = _WORKTREE_PREFIX.sub("", step.target)
            if path:
                files[step.seq] = path
    return files


def _edits(steps: list[Step], edited_files: Mapping[int, str]) -> Iterator[Observation]:
    if len(set(edited_files.values())) > _MOST_FILES:
        yield Observation("sweeping", "", steps[-1])
        return
    last_edits = {}
    for step in steps:
        if step.seq in edited_files:
            last_edits[edited_files[step.seq]] = step
            yield Observation("file", edited_files[step.seq], step)
            yield Observation("editing", "", step)
    for code, test in own_tests.pairs_among(last_edits):
        yield Observation("own-test", f"{code}\n{test}", last_edits[test])
        yield Observation("tested", "", last_edits[test])


def _tools_and_commands(steps: list[Step]) -> Iterator[Observation]:
    for step in steps:
        if step.tool:
            yield Observation("tool", step.tool, step)
        if step.kind == "run" and step.outcome in ("ok", "error"):
            for key in commands.keys_of(step.target):
                yield Observation("command", key.encode(), step)
                if not step.failed:
                    yield Observation("command-passed", key.encode(), step)


def _start_and_days(steps: list[Step]) -> Iterator[Observation]:
    prompts = [step for step in steps if step.kind == "prompt"]
    if prompts:
        yield Observation("start", "", prompts[0])
    for prompt in prompts:
        yield Observation("day", date.fromtimestamp(prompt.time).isoformat(), prompt)
