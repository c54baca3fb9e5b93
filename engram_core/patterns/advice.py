"""Explains a project's friction with its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from engram_core.model.pattern import Pattern
from engram_core.model.session import Step
from engram_core.patterns import naming
from engram_core.store import patterns, resume, sessions, sightings, step_log
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, counted


class _Explanation(NamedTuple):
    meaning: str
    suggestion: str


_EXPLANATIONS = {
    "correction-heavy": _Explanation(
        meaning="you corrected Claude twice or more, in over a fifth of your prompts",
        suggestion="Run /reflect to turn what you keep correcting into a CLAUDE.md rule.",
    ),
    "rapid-corrections": _Explanation(
        meaning="two corrections came within a minute",
        suggestion=(
            "After the first, press Esc twice to rewind and restate the request, or ask for a plan first."
        ),
    ),
    "error-loop": _Explanation(
        meaning="three or more tool calls failed in a row",
        suggestion="Put the working command and its set-up in CLAUDE.md, so that Claude need not guess.",
    ),
    "keep-going": _Explanation(
        meaning="you had to say “continue” twice or more",
        suggestion="Say in the request what finished means, such as “carry on until all tests pass”.",
    ),
    "restart-cluster": _Explanation(
        meaning="you started the same task three times within 30 minutes",
        suggestion="Use `claude --continue` or rewind, which keep the context that a fresh start loses.",
    ),
}
_MOST_SESSIONS_READ = 10  # for one signal
_MOST_EVIDENCE = 3


@dataclass(frozen=True)
class Evidence:
    session: str  # its id
    time: float
    text: str


@dataclass(frozen=True)
class Finding:
    """A friction signal that keeps coming up, with what to do about it."""

    signal: str
    count: int
    stands_out: bool  # against the norm, so that the brief names it
    meaning: str
    evidence: list[Evidence]
    suggestion: str
    error: Pattern | None  # for a loop on a recurring error


def findings(db: Connection, project: str, now: float) -> list[Finding]:
    """Returns a finding for each signal that two recent sessions showed. Those that stand out come first."""
    errors = {
        pattern.source: pattern
        for pattern in patterns.of_project(db, project)
        if pattern.kind == "error" and not pattern.dismissed
    }
    times = resume.friction_times(db, project, now, only_standing_out=False)
    unusual = {each.signal for each in resume.standing_friction(resume.friction_times(db, project, now), now)}
    found = [
        _finding(db, project, signal, count, signal in unusual, errors)
        for signal, count in resume.standing_friction(times, now)
    ]
    return sorted(found, key=lambda finding: not finding.stands_out)


def _finding(
    db: Connection, project: str, signal: str, count: int, stands_out: bool, errors: Mapping[str, Pattern]
) -> Finding:
    evidence = []
    errors_met = []
    for session, sighting in sightings.latest(
        db, project, "friction", signal, min(count, _MOST_SESSIONS_READ)
    ):
        step = step_log.one(db, session, sighting.seq)
        text = _describe_signal(signal, sighting.times, step)
        evidence.append(Evidence(session=sessions.get(db, session).id, time=sighting.last, text=text))
        errors_met += [errors[met.signature] for met in naming.errors_of(step) if met.signature in errors]

    error = _most_helpful(errors_met)
    explanation = _EXPLANATIONS[signal]
    suggestion = explanation.suggestion
    if error and error.hint:
        suggestion = f"Note in CLAUDE.md what worked before for “{clip(error.title, 80)}”: {error.hint}."
    return Finding(
        signal=signal,
        count=count,
        stands_out=stands_out,
        meaning=explanation.meaning,
        evidence=evidence[:_MOST_EVIDENCE],
        suggestion=suggestion,
        error=error,
    )


def _most_helpful(errors: list[Pattern]) -> Pattern | None:
    """Returns the first error that has a hint, or else the first."""
    for error in errors:
        if error.hint:
            return error
    return errors[0] if errors else None


def _describe_signal(signal: str, times: int, step: Step) -> str:
    if signal == "restart-cluster":
        return "the third try in half an hour"
    if signal == "keep-going":
        return f"{times} prompts that only said to go on"
    if signal == "error-loop":
        return f"{times} failures in a row, such as `{clip(step.target or step.tool, 60)}`: {step.error}"
    if signal == "correction-heavy":
        return f"{counted(times, 'correction')}, such as {_describe_correction(step)}"
    return _describe_correction(step)


def _describe_correction(step: Step) -> str:
    if step.has_words:
        return f"“{step.target}”"
    if step.tool:
        return f"a rejected {step.tool}"
    return "an interrupt"
