"""The work that needs no model: spool, sweep, ingest, snapshot, draft and publish."""

import os
import time

from engram_core import settings
from engram_core.brief import draft
from engram_core.brief.publish import publish
from engram_core.capture.history import with_transcript
from engram_core.capture.ingest import ingest
from engram_core.capture.snapshot import take_snapshot
from engram_core.capture.sweep import has_grown, sweep
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories.merge import merge_pending
from engram_core.model.session import Session
from engram_core.redaction.redactor import Redactor, compile_patterns
from engram_core.store import inbox, opening, queue, sessions, spool
from engram_core.store.connection import Connection, DatabaseError
from engram_core.sync.store import channels
from engram_core.system.logs import logger_for
from engram_core.system.notices import Notices

_SETTLE_SECONDS = 1.0  # the last answer is often written after the Stop hook


def settings_for(session: Session) -> settings.Settings:
    return settings.load({**os.environ, **session.switches})


def redactor_for(session: Session) -> Redactor:
    return Redactor([*settings.load().redact_patterns, *settings_for(session).redact_patterns])


class CatchUp:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self.settling: dict[int, float] = {}  # sessions whose transcript is watched, and until when

    def run(self) -> None:
        db = self._db
        spool.drain(db)
        if merged := merge_pending(db):
            publish(db, merged)
        if queue.has(db, queue.SWEEP):
            sweep(db)
            channels.ask_for_pull(db)  # a session has started
        for n, until in list(self.settling.items()):
            if time.monotonic() > until:
                del self.settling[n]
            if has_grown(db, sessions.get(db, n)):
                sessions.mark_changed(db, n)
        for session in sessions.changed(db):
            self._read(session)

    def _read(self, session: Session) -> None:
        since_stop = time.time() - session.stopped_at
        if 0 <= since_stop < _SETTLE_SECONDS:
            self.settling[session.n] = time.monotonic() + _SETTLE_SECONDS - since_stop
        try:
            if _has_valid_patterns(session):
                capture(self._db, session)
            else:
                inbox.switch_off(self._db, session.n)
            Notices(users_folder()).clear_if_told("capture")
        except (DatabaseError, EngramError):
            raise
        except Exception as error:
            if opening.is_lack_of_room(error):
                raise
            # The sweep comes back to it; the other sessions must not wait.
            logger_for(users_folder()).exception("could not read session %s", session.id)
            Notices(users_folder()).post(
                "capture",
                f"a transcript could not be read ({type(error).__name__}); see `{users_folder().command()} log`",
            )
        sessions.mark_caught_up(self._db, session)


def _has_valid_patterns(session: Session) -> bool:
    """Its own were meant to keep something private, and cannot be corrected afterwards."""
    variable = settings.variable("redact_patterns")
    try:
        if variable in session.switches:
            compile_patterns(settings_for(session).redact_patterns)
    except EngramError:
        Notices(users_folder()).clear("patterns")
        Notices(users_folder()).post(
            "patterns", f"a session was left unread, as its {variable} was invalid; correct that"
        )
        return False
    return True


def capture(db: Connection, session: Session) -> None:
    session, redact = with_transcript(db, session), redactor_for(session)
    keep_turns = settings_for(session).keep_conversation
    if skipped := ingest(db, session, redact, keep_turns=keep_turns).skipped_lines:
        logger_for(users_folder()).warning(
            "skipped %d unreadable or oversized lines of session %s", skipped, session.id
        )
    if session.snapshot_due:
        take_snapshot(db, session, redact)
    draft.refresh(db, session.n)
    publish(db, [session.project])
