"""Finds the signs that a session went badly: corrections, nudges and error loops."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec.structs import replace

from engram_core.model.session import Step
from engram_core.patterns.observation import Observation
from engram_core.text.reactions import objects_to_nothing

_LEAST_CORRECTIONS = 2
_HEAVY_SHARE = 0.2  # of the prompts; with more corrections than this, a session is heavy with them
_RAPID_SECONDS = 60
_LEAST_NUDGES = 2
_LEAST_LOOP_FAILURES = 3
_QUESTION_TOOLS = ("ExitPlanMode", "EnterPlanMode", "AskUserQuestion")  # declining one is just an answer


def corrections_in(steps: list[Step]) -> list[Step]:
    """Returns a step for each time that the user stepped in, with their words, if any, as its target.

    A rejection, the interrupt that follows it and the prompt that explains it are one correction.
    """
    corrections: list[Step] = []
    awaits_words = False  # the last correction has no words, and the next prompt may explain it
    for step in _without_automatic_interrupts(steps):
        if step.kind in ("prompt", "feedback"):
            if not awaits_words:
                if step.outcome == "correction":
                    corrections.append(step)
            elif _only_paused(step):
                corrections.pop()
            elif step.target:
                corrections[-1] = replace(step, time=corrections[-1].time)
            awaits_words = False
        elif _stops_the_agent(step):
            if not awaits_words:
                corrections.append(step)
            awaits_words = True
        elif step.outcome in ("ok", "error"):
            awaits_words = False
    return corrections


def _only_paused(words: Step) -> bool:
    """Returns whether the words after a rejection or an interrupt show that it was no correction."""
    if words.outcome:
        return words.outcome == "continue"
    return words.kind == "prompt" and objects_to_nothing(words.target)


def _without_automatic_interrupts(steps: list[Step]) -> Iterator[Step]:
    """Yields the steps without the interrupts that Claude Code writes by itself.

    It writes one after a declined plan, and after "clear context and implement".
    """
    follows_declined_question = False
    for step in steps:
        if not (step.kind == "interrupt" and follows_declined_question):
            yield step
        follows_declined_question = step.outcome == "rejected" and step.tool in _QUESTION_TOOLS


def _stops_the_agent(step: Step) -> bool:
    return step.kind == "interrupt" or (step.outcome == "rejected" and step.tool not in _QUESTION_TOOLS)


def signals_in(steps: list[Step]) -> Iterator[Observation]:
    """Yields the corrections and friction signals in the steps of a session's main thread.

    A sighting keeps its last observation as evidence, so each signal's most telling step comes last.
    """
    corrections = corrections_in(steps)
    prompts = [step for step in steps if step.kind == "prompt"]
    for step in corrections:
        if step.has_words:
            yield Observation("correction", str(step.seq), step)

    steps_by_signal = {
        "correction-heavy": _heavy_corrections(corrections, len(prompts)),
        "rapid-corrections": _rapid_corrections(corrections),
        "keep-going": _repeated_nudges(prompts),
        "error-loop": _longest_error_loop(steps),
    }
    for signal, signal_steps in steps_by_signal.items():
        for step in signal_steps:
            yield Observation("friction", signal, step)
    if steps and (steps[-1].failed or (corrections and _ends_with(steps, corrections[-1]))):
        yield Observation("given-up", "", steps[-1])


def _ends_with(steps: list[Step], correction: Step) -> bool:
    """Returns whether no call succeeded after the correction."""
    return not any(step.outcome == "ok" for step in steps if step.seq > correction.seq)


def _heavy_corrections(corrections: list[Step], prompt_count: int) -> list[Step]:
    """Returns the corrections if there are many, with those that have words last."""
    if len(corrections) < _LEAST_CORRECTIONS or len(corrections) <= _HEAVY_SHARE * prompt_count:
        return []
    return sorted(corrections, key=lambda step: step.has_words)


def _rapid_corrections(corrections: list[Step]) -> list[Step]:
    """Returns the corrections that came soon after another."""
    return [
        later for earlier, later in pairwise(corrections) if 0 <= later.time - earlier.time <= _RAPID_SECONDS
    ]


def _repeated_nudges(prompts: list[Step]) -> list[Step]:
    """Returns the prompts that only say to go on, if there are several."""
    nudges = [step for step in prompts if step.outcome == "continue"]
    return nudges if len(nudges) >= _LEAST_NUDGES else []


def _longest_error_loop(steps: list[Step]) -> list[Step]:
    """Returns the longest run of failed tool calls if it is long enough, with its commonest error last."""
    finished_calls = [step for step in steps if step.tool and (step.outcome == "ok" or step.failed)]
    failed_runs = [list(run) for failed, run in groupby(finished_calls, lambda step: step.failed) if failed]
    longest = max(failed_runs, key=len, default=[])
    if len(longest) < _LEAST_LOOP_FAILURES:
        return []
    times_by_signature = Counter(step.signature for step in longest if step.signature)
    return sorted(longest, key=lambda step: times_by_signature[step.signature])
