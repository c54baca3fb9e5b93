"""Finds the sessions that ended without saying so, and transcripts that grew with no hook."""

import time
from pathlib import Path

from engram_core import agents
from engram_core.model.session import Session
from engram_core.store import facts, queue, sessions
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.system import processes

IDLE_SECONDS = 30 * 60
_LATE_WRITES = 86400  # how long after its end a transcript is still looked at


def sweep(db: Connection) -> None:
    now = time.time()
    sessions.begin_sweep(db)
    for session in sessions.unfinished_or_recent(db, now - _LATE_WRITES):
        idle = now - max(session.seen_at, _stamp(session)[1])
        if session.ended_at is None and (_is_gone(session) or idle > IDLE_SECONDS):
            sessions.finish(db, session, now)
        elif has_grown(db, session):
            with transaction(db):
                sessions.mark_changed(db, session.n)
                if session.ended_at is not None and not session.changes:
                    queue.add_digest(db, session.n, "sweep", session.seen_at)


def has_grown(db: Connection, session: Session) -> bool:
    size, _ = _stamp(session)
    return bool(size) and size != facts.size_when_read(db, session.transcript)


def _stamp(session: Session) -> tuple[int, float]:
    return agents.get(session.agent).transcripts().stamp(Path(session.transcript))


def _is_gone(session: Session) -> bool:
    """A reused pid passes for alive, and the idle limit catches that session later."""
    return session.pid is not None and processes.is_gone(session.pid)
