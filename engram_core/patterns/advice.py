"""What friction and corrections suggest, each with its evidence."""

import re
from dataclasses import dataclass

from engram_core.model.pattern import Pattern
from engram_core.model.session import Step
from engram_core.store import patterns, resume, sessions, sightings, step_log
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, counted

_SIGNALS = {
    "correction-heavy": (
        "you corrected Claude twice or more, in over a fifth of your prompts",
        "Run /reflect to turn what you keep correcting into a CLAUDE.md rule.",
    ),
    "rapid-corrections": (
        "two corrections came within a minute",
        "After the first, press Esc twice to rewind and restate the request, or ask for a plan first.",
    ),
    "error-loop": (
        "three or more tool calls failed in a row",
        "Put the working command and its set-up in CLAUDE.md, so that Claude need not guess.",
    ),
    "keep-going": (
        "you had to say “continue” twice or more",
        "Say in the request what finished means, such as “carry on until all tests pass”.",
    ),
    "restart-cluster": (
        "three sessions started within 30 minutes",
        "Use `claude --continue` or rewind, which keep the context that a fresh start loses.",
    ),
}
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
    session: str
    time: float
    text: str


@dataclass(frozen=True)
class Finding:
    signal: str
    count: int
    meaning: str
    evidence: list[Evidence]
    suggestion: str
    error: Pattern | None  # for a loop on an error that is known


def findings(db: Connection, project: str, now: float) -> list[Finding]:
    """The signals of the brief's friction line."""
    errors = {p.key: p for p in patterns.of_project(db, project) if p.kind == "error" and not p.dismissed}
    found = []
    for signal, count in resume.standing_friction(resume.friction_times(db, project, now), now):
        evidence, known = [], []
        for session, seen in sightings.latest(db, project, "friction", signal, min(count, 10)):
            step = step_log.one(db, session, seen.seq)
            evidence.append(
                Evidence(sessions.get(db, session).id, seen.last, _told(signal, seen.times, step))
            )
            known += [errors[step.signature]] if step.signature in errors else []
        error = max(known, key=lambda pattern: bool(pattern.hint), default=None)
        meaning, suggestion = _SIGNALS[signal]
        if error and error.hint:
            suggestion = f"Note in CLAUDE.md what worked before for “{clip(error.title, 80)}”: {error.hint}."
        found.append(Finding(signal, count, meaning, evidence[:3], suggestion, error))
    return found


def _told(signal: str, times: int, step: Step) -> str:
    if signal == "restart-cluster":
        return "the third start in half an hour"
    if signal == "keep-going":
        return f"{times} prompts that only said to go on"
    if signal == "error-loop":
        return f"{times} failures in a row, such as `{clip(step.target or step.tool, 60)}`: {step.error}"
    what = (
        f"“{step.target}”" if step.has_words else f"a rejected {step.tool}" if step.tool else "an interrupt"
    )
    return f"{counted(times, 'correction')}, such as {what}" if signal == "correction-heavy" else what


def corrections_by_theme(db: Connection, project: str) -> tuple[list[list[Evidence]], list[Evidence]]:
    """Recent corrections that share their words across sessions, and then the others."""
    groups: list[tuple[set[str], list[Evidence]]] = []
    for session, step in sightings.latest_corrections(db, project, 200):
        words = set(re.findall(r"[^\W\d]\w+", step.target.casefold())) - _FILLER_WORDS
        alike = (members for theirs, members in groups if _are_alike(words, theirs))
        if (members := next(alike, None)) is None:
            groups.append((words, members := []))
        members.append(Evidence(session, step.time, step.target))
    repeated = [members for _, members in groups if len({member.session for member in members}) > 1]
    others = [member for _, members in groups if members not in repeated for member in members]
    return sorted(repeated, key=len, reverse=True), others


def _are_alike(one: set[str], other: set[str]) -> bool:
    """One shared word is enough only where neither says much else."""
    shared = len(one & other)
    fewest, most = sorted((len(one), len(other)))
    return 2 * shared >= fewest if shared > 1 else shared == 1 and most <= 3
