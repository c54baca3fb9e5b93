"""Tells which gaps a forget did not make, when it has left no hash of its words.

Releases up to 0.7.0 kept no hash of an edited text. But each of their open-ended pieces has the first or
last 12 characters of the phrase that it was cut for, its *handle*, and each session has the time of its last
cut. A handle that is shown to be another forget's clears every piece that has it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from engram_core.model import gaps
from engram_core.model.own_words import OMISSION

_HANDLE = 12  # characters

LastCut = Literal[
    "before",  # by a forget that came before all those without hashes
    "after",  # by a later one that has left hashes
    "unhashed",  # by one without hashes, or possibly so
    "unknown",
]


@dataclass(frozen=True)
class CutSession:
    last_cut: LastCut
    pieces: list[str]  # of its excerpts and steps
    has_other_gaps: bool  # whose pieces are not known
    turn_pieces: list[str]  # a cut in a kept turn left no time
    dropped_todos: list[str]  # all went for a cut in one


def handle_of(piece: str) -> str:
    """A piece that is not open-ended was a whole phrase, and has none."""
    if not gaps.is_open_ended(piece):
        return ""
    line = " ".join(piece.split()).casefold()
    return line[-_HANDLE:].strip() if piece.startswith(OMISSION) else line[:_HANDLE].strip()


def cleared_handles(sessions: Iterable[CutSession]) -> set[str]:
    """Returns the handles that are shown to be those of forgets with hashes."""
    earlier = set()
    later = set()
    suspect = set()
    for session in sessions:
        handles = {handle_of(piece) for piece in session.pieces}
        if session.last_cut == "before":
            earlier |= handles
        elif session.last_cut == "unhashed":
            suspect |= handles
        elif session.last_cut == "after" and _has_one_cause(session, handles):
            later |= handles
    return (earlier | (later - suspect)) - {""}


def _has_one_cause(session: CutSession, handles: set[str]) -> bool:
    """Whether all its gaps have one handle, which must then be that of the forget that cut it last."""
    if session.has_other_gaps or len(handles) != 1:
        return False
    return not session.dropped_todos or bool(_todos_with(handles, session))


def cleared_pieces(session: CutSession, handles: set[str]) -> set[str]:
    """Returns the pieces and todos that were cut for one of the cleared handles."""
    if session.last_cut == "unhashed":
        return set()
    pieces = {piece for piece in session.pieces + session.turn_pieces if handle_of(piece) in handles}
    return pieces | _todos_with(handles, session)


def suspect_pieces(session: CutSession, handles: set[str]) -> set[str]:
    """Returns the pieces that may well be the words of a forget without hashes."""
    return {piece for piece in session.pieces + session.turn_pieces if handle_of(piece) not in handles}


def _todos_with(handles: set[str], session: CutSession) -> set[str]:
    return {todo for todo in session.dropped_todos if any(handle in todo.casefold() for handle in handles)}
