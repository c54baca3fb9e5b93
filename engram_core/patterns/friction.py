"""Signs that a session went badly."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec.structs import replace

from engram_core.model.session import Step

_RAPID = 60
_LOOP = 3
_CLUSTER, _CLUSTER_SECONDS = 3, 30 * 60
_ASKS_THE_USER = ("ExitPlanMode", "EnterPlanMode", "AskUserQuestion")  # declining one is just an answer


def corrections_in(steps: list[Step]) -> list[Step]:
    """One for each time that the user stepped in, with their words as its target where there are any.

    A rejection, the interrupt that follows it and the prompt that explains it are one correction.
    """
    found: list[Step] = []
    wordless = False  # the last one may yet be explained
    for before, step in pairwise([Step(0, 0, ""), *steps]):
        if step.kind == "interrupt" and before.outcome == "rejected" and before.tool in _ASKS_THE_USER:
            continue  # Claude Code writes one after a declined plan, and after "clear context and implement"
        if step.kind in ("prompt", "feedback"):
            if wordless and step.outcome == "continue":  # they only wanted to look
                found.pop()
            elif wordless and step.target:
                found[-1] = replace(step, time=found[-1].time)
            elif not wordless and step.outcome == "correction":
                found.append(step)
            wordless = False
        elif step.kind == "interrupt" or (step.outcome == "rejected" and step.tool not in _ASKS_THE_USER):
            if not wordless:
                found.append(step)
            wordless = True
        elif step.outcome in ("ok", "error"):
            wordless = False
    return found


def signals_in(steps: list[Step]) -> Iterator[tuple[str, str, Step]]:
    """Of the main thread. Each comes with the step that is its evidence."""
    corrections = corrections_in(steps)
    yield from (("correction", str(step.seq), step) for step in corrections if step.has_words)
    prompts = [step for step in steps if step.kind == "prompt"]
    if len(corrections) >= 2 and len(corrections) > 0.2 * len(prompts):
        worded_last = sorted(corrections, key=lambda step: step.has_words)
        yield from (("friction", "correction-heavy", step) for step in worded_last)
    for earlier, later in pairwise(corrections):
        if 0 <= later.time - earlier.time <= _RAPID:
            yield "friction", "rapid-corrections", later
    if len(nudges := [step for step in prompts if step.outcome == "continue"]) >= 2:
        yield from (("friction", "keep-going", step) for step in nudges)

    results = [step for step in steps if step.tool and (step.outcome == "ok" or step.failed)]
    runs = [list(run) for failed, run in groupby(results, key=lambda step: step.failed) if failed]
    if len(longest := max(runs, key=len, default=[])) >= _LOOP:
        signatures = [step.signature for step in longest if step.signature]
        commonest_last = sorted(longest, key=lambda step: signatures.count(step.signature))
        yield from (("friction", "error-loop", step) for step in commonest_last)


def restart_clusters(starts: list[tuple[float, int]]) -> Iterator[tuple[float, int]]:
    """Given the times and sessions of starts in order, the start that completes each cluster."""
    recent: list[float] = []
    for time, session in starts:
        recent = [earlier for earlier in recent if time - earlier <= _CLUSTER_SECONDS] + [time]
        if len(recent) == _CLUSTER:
            yield time, session
            recent = []
