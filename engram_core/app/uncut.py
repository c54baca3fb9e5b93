"""Restores, from the transcripts, the text that an older release's `forget` cut out by mistake."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from engram_core.app.core import Core
from engram_core.app.unhashed import Clearance
from engram_core.capture.uncut import Mended, Mender, Rereading, has_transcript
from engram_core.model.gaps import Traces
from engram_core.model.memory import Memory
from engram_core.model.session import Session
from engram_core.store import (
    facts,
    forgetting,
    memories,
    outbox,
    projects,
    sessions,
    step_log,
    traces,
    wrong_cuts,
)
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


@dataclass
class Uncut:
    pieces: int = 0  # that were put back
    sessions: int = 0  # in which
    with_gaps_left: int = 0  # sessions with a gap that is, or may be, forgotten words
    unsure: int = 0  # sessions with a gap that stays only because of `unhashed`
    unhashed: list[Memory] = field(default_factory=list)  # forgotten, with no hash of an edited text
    without_transcript: int = 0  # sessions with a gap
    other_texts: int = 0  # handoffs, notes and snapshots with a gap, which no transcript holds


def restore_wrong_cuts(core: Core, even_unsure: bool = False) -> Uncut:
    """The caller must make the drafts, the patterns and the index anew.

    `even_unsure` also fills the gaps that could be words of which no hash is left.
    """
    db = core.db
    result = Uncut(other_texts=wrong_cuts.count_without_transcript(db))
    result.unhashed = memories.get_all(db, list(traces.load(db).unhashed))
    with_gaps = _sessions_with_gaps(db)
    clearance = Clearance(db, _rereadings(core, with_gaps))
    for session in with_gaps:
        rereading = _read_again(core, session)
        if rereading is None:
            result.without_transcript += 1
            continue
        with transaction(db):  # so that no forget falls between judging a piece and storing it
            known = traces.load(db)
            judged_by = _as_if_hashed(known) if even_unsure else clearance.applied_to(known, session)
            mended = Mender(db, session, rereading, judged_by).mend()
            _store(db, session, mended)
            wrong_cuts.mark_restored(db, session.id, mended.pieces, known)
            wrong_cuts.mark_checked(db, session.n)
        result.pieces += len(mended.pieces)
        if mended.pieces:
            result.sessions += 1
        if known.unhashed and Mender(db, session, rereading, _as_if_hashed(known)).mend().pieces:
            result.unsure += 1
        elif mended.has_gaps_left:
            result.with_gaps_left += 1
    return result


def has_wrong_cuts(core: Core) -> bool:
    """Whether `restore_wrong_cuts` would put anything back."""
    db = core.db
    known = traces.load(db)
    if not known.is_complete and not known.unhashed:
        return False
    with_gaps = _sessions_with_gaps(db)
    unchecked = [
        session
        for session in with_gaps
        if wrong_cuts.checked_at(db, session.n) <= forgetting.scrubbed_at(db, session.n)
    ]
    if not unchecked:
        return False
    clearance = Clearance(db, _rereadings(core, with_gaps))
    for session, rereading in _rereadings(core, unchecked):
        if Mender(db, session, rereading, clearance.applied_to(known, session)).mend().pieces:
            return True
    return False


def _as_if_hashed(known: Traces) -> Traces:
    return replace(known, is_complete=True) if known.unhashed else known


def _rereadings(core: Core, with_gaps: Iterable[Session]) -> Iterator[tuple[Session, Rereading]]:
    for session in with_gaps:
        rereading = _read_again(core, session)
        if rereading:
            yield session, rereading


def _sessions_with_gaps(db: Connection) -> list[Session]:
    hidden = projects.hidden(db)  # an excluded project's transcripts are not read
    found = [sessions.get(db, n) for n in wrong_cuts.sessions_with_gaps(db)]
    return [session for session in found if session.project not in hidden]


def _read_again(core: Core, session: Session) -> Rereading | None:
    """Returns None if the transcript is gone, cannot be read or was never read here."""
    if facts.load(core.db, session.n).is_summary:
        return None
    try:
        if not has_transcript(session):
            return None
        return Rereading(core.db, session, core.redactor())
    except OSError:
        return None


def _store(db: Connection, session: Session, mended: Mended) -> None:
    if not mended.pieces:
        return
    facts.save(db, mended.facts)
    step_log.replace(db, session.n, mended.steps)
    for key, text in mended.turns.items():
        wrong_cuts.set_turn_text(db, key, text)
    outbox.queue_session(db, session.n)
