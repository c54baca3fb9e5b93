"""Decides which friction stands out, and so belongs in the brief.

A signal stands out if the latest sessions show it so often that the user's own norm hardly explains it. Until
there is a norm, a generous guess at anyone's stands in for it, and gives way as sessions are added.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

from engram_core.model.pattern import SessionFriction
from engram_core.store import projects, resume, sightings
from engram_core.store.connection import Connection

_LONGEST_STRETCH = 8  # sessions
_SESSIONS_FOR_A_NORM = 100
_MOST_SESSIONS_SINCE = 1  # that began after the last one with the signal; one may have run beside it
_LEAST_SESSIONS = 2
_MOST_CHANCE = 0.01

# The guess: the shares of sessions that show a signal, or a severe one, and how many sessions it is worth.
_GUESSED_SHARE = 0.2
_GUESSED_SEVERE_SHARE = 0.03
_WEIGHT_OF_THE_GUESS = 5

_SEVERE_TIMES = {
    "correction-heavy": 4,
    "rapid-corrections": 3,
    "error-loop": 6,
    "keep-going": 4,
    "restart-cluster": 1,
}


def detect(db: Connection, project: str, now: float) -> None:
    """Stores the signals that stand out, each with the sessions that are its evidence."""
    own = sightings.friction_by_session(db, project, _LONGEST_STRETCH + _SESSIONS_FOR_A_NORM)
    recent = [session for session in own[:_LONGEST_STRETCH] if now - session.start < resume.FRICTION_WINDOW]
    evidence = {}
    if any(session.signals for session in recent[: _MOST_SESSIONS_SINCE + 1]):
        history = [*own, *_of_other_projects(db, project, _SESSIONS_FOR_A_NORM - len(own))]
        for signal in resume.SIGNALS:
            evidence[signal] = _evidence(signal, history, len(recent))
    sightings.set_standing_out(db, project, evidence)


def _of_other_projects(db: Connection, project: str, wanted: int) -> Iterator[SessionFriction]:
    """Yields the user's sessions elsewhere, which make up the norm for a young project."""
    if wanted <= 0:
        return
    for other in projects.last_active(db):
        if other != project and wanted > 0:
            sessions = sightings.friction_by_session(db, other, wanted)
            wanted -= len(sessions)
            yield from sessions


def _evidence(signal: str, history: list[SessionFriction], recent: int) -> list[SessionFriction]:
    """Returns the sessions that make the signal stand out, if it does. `history` has the newest first."""
    shows = partial(_shows, signal)
    is_severe = partial(_is_severe, signal)
    for length in range(recent, 1, -1):
        stretch = history[:length]
        norm = history[length:]
        is_frequent = _stands_out(shows, stretch, norm, _GUESSED_SHARE)
        if is_frequent or _stands_out(is_severe, stretch, norm, _GUESSED_SEVERE_SHARE):
            return [session for session in stretch if shows(session)]
    return []


def _shows(signal: str, session: SessionFriction) -> bool:
    return signal in session.signals


def _is_severe(signal: str, session: SessionFriction) -> bool:
    """Returns whether the session has much of the signal, or has it beside trouble of another kind."""
    if signal not in session.signals:
        return False
    kinds = {"corrections" if "correction" in other else other for other in session.signals}
    return len(kinds) > 1 or session.signals[signal].times >= _SEVERE_TIMES[signal]


def _stands_out(
    is_bad: Callable[[SessionFriction], bool],
    stretch: list[SessionFriction],
    norm: list[SessionFriction],
    guessed_share: float,
) -> bool:
    goes_on = any(map(is_bad, stretch[: _MOST_SESSIONS_SINCE + 1]))
    bad_sessions = sum(map(is_bad, stretch))
    if not goes_on or bad_sessions < _LEAST_SESSIONS:
        return False
    guessed_bad = guessed_share * _WEIGHT_OF_THE_GUESS
    usual_share = (sum(map(is_bad, norm)) + guessed_bad) / (len(norm) + _WEIGHT_OF_THE_GUESS)
    return _chance_of_at_least(bad_sessions, len(stretch), usual_share) < _MOST_CHANCE


def _chance_of_at_least(hits: int, tries: int, share: float) -> float:
    return sum(math.comb(tries, n) * share**n * (1 - share) ** (tries - n) for n in range(hits, tries + 1))
