"""Explains a project's friction and groups the user's corrections, each with its evidence."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from engram_core.model.pattern import Pattern
from engram_core.model.session import Step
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
        meaning="three sessions started within 30 minutes",
        suggestion="Use `claude --continue` or rewind, which keep the context that a fresh start loses.",
    ),
}
_MOST_SESSIONS_READ = 10  # for one signal
_MOST_EVIDENCE = 3
_MOST_CORRECTIONS = 200
_MOST_WORDS_WHEN_SHORT = 3

_WORD = re.compile(r"[^\W\d]\w+")  # two characters or more, and no digit first
# English and Spanish words that any correction may have, and so say nothing about its theme.
_FILLER = (
    "the and for not you that this with don dont use using instead please again always never just was "
    "are its said told asked wrong what stop should did here there but all any have has from then now can "
    "let que los las del una por con para eso esto dije usa uses vez mal pedi nunca siempre "
    "add remove delete change fix make put run create keep edit write touch need want file files code "
    "no it is in to of on we do an or so be as at el la lo es en de te se un me my"
)
_FILLER_WORDS = frozenset(_FILLER.split())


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
    meaning: str
    evidence: list[Evidence]
    suggestion: str
    error: Pattern | None  # for a loop on a recurring error


class CorrectionThemes(NamedTuple):
    repeated: list[list[Evidence]]  # groups of like corrections from several sessions, the largest first
    others: list[Evidence]


def findings(db: Connection, project: str, now: float) -> list[Finding]:
    """Returns a finding for each signal on the brief's friction line."""
    errors = {
        pattern.key: pattern
        for pattern in patterns.of_project(db, project)
        if pattern.kind == "error" and not pattern.dismissed
    }
    signals = resume.standing_friction(resume.friction_times(db, project, now), now)
    return [_finding(db, project, signal, count, errors) for signal, count in signals]


def _finding(db: Connection, project: str, signal: str, count: int, errors: Mapping[str, Pattern]) -> Finding:
    evidence = []
    errors_met = []
    for session, sighting in sightings.latest(
        db, project, "friction", signal, min(count, _MOST_SESSIONS_READ)
    ):
        step = step_log.one(db, session, sighting.seq)
        text = _describe_signal(signal, sighting.times, step)
        evidence.append(Evidence(session=sessions.get(db, session).id, time=sighting.last, text=text))
        if step.signature in errors:
            errors_met.append(errors[step.signature])

    error = _most_helpful(errors_met)
    explanation = _EXPLANATIONS[signal]
    suggestion = explanation.suggestion
    if error and error.hint:
        suggestion = f"Note in CLAUDE.md what worked before for “{clip(error.title, 80)}”: {error.hint}."
    return Finding(
        signal=signal,
        count=count,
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
        return "the third start in half an hour"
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


class _Theme(NamedTuple):
    words: set[str]  # of its newest correction
    corrections: list[Evidence]


def corrections_by_theme(db: Connection, project: str) -> CorrectionThemes:
    """Returns the recent corrections, grouped where several sessions have ones that share their words."""
    themes: list[_Theme] = []
    for session_id, step in sightings.latest_corrections(db, project, _MOST_CORRECTIONS):
        _add_to_a_theme(themes, Evidence(session=session_id, time=step.time, text=step.target))

    repeated = []
    others = []
    for theme in themes:
        session_ids = {correction.session for correction in theme.corrections}
        if len(session_ids) > 1:
            repeated.append(theme.corrections)
        else:
            others.extend(theme.corrections)
    repeated.sort(key=len, reverse=True)
    return CorrectionThemes(repeated, others)


def _add_to_a_theme(themes: list[_Theme], correction: Evidence) -> None:
    """Adds the correction to the first theme that it is like, or else starts a theme with it."""
    words = set(_WORD.findall(correction.text.casefold())) - _FILLER_WORDS
    for theme in themes:
        if _are_alike(words, theme.words):
            theme.corrections.append(correction)
            return
    themes.append(_Theme(words, [correction]))


def _are_alike(words: set[str], other_words: set[str]) -> bool:
    """Returns whether they share half of the shorter one's words. One word will do only if both are short."""
    shared = len(words & other_words)
    if shared == 0:
        return False
    if shared == 1:
        return max(len(words), len(other_words)) <= _MOST_WORDS_WHEN_SHORT
    return 2 * shared >= min(len(words), len(other_words))
