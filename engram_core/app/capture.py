"""The work that needs no model: spool, sweep, ingest, snapshot, draft and publish."""

import time

from engram_core import settings
from engram_core.app.core import Core
from engram_core.brief import draft
from engram_core.brief.publish import publish
from engram_core.capture.history import with_transcript
from engram_core.capture.ingest import ingest
from engram_core.capture.snapshot import take_snapshot
from engram_core.capture.sweep import has_grown, sweep
from engram_core.errors import EngramError
from engram_core.memories.merge import merge_pending
from engram_core.model.session import Session
from engram_core.redaction.redactor import Redactor, compile_patterns
from engram_core.store import inbox, opening, queue, sessions, spool
from engram_core.store.connection import DatabaseError
from engram_core.sync.store import channels

_SETTLE_SECONDS = 1.0  # the last answer is often written after the Stop hook


def settings_for(core: Core, session: Session) -> settings.Settings:
    return core.unchecked_settings.with_variables(session.switches).checked()


def redactor_for(core: Core, session: Session) -> Redactor:
    return Redactor([*core.settings.redact_patterns, *settings_for(core, session).redact_patterns])


class CatchUp:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._db = core.db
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
            if _has_valid_patterns(self._core, session):
                capture(self._core, session)
            else:
                inbox.switch_off(self._db, session.n)
            self._core.notices.clear_if_told("capture")
        except (DatabaseError, EngramError):
            raise
        except Exception as error:
            if opening.is_lack_of_room(error):
                raise
            # The sweep comes back to it; the other sessions must not wait.
            self._core.log.exception("could not read session %s", session.id)
            self._core.notices.post(
                "capture",
                f"a transcript could not be read ({type(error).__name__}); see `{self._core.command} log`",
            )
        sessions.mark_caught_up(self._db, session)


def _has_valid_patterns(core: Core, session: Session) -> bool:
    """Its own were meant to keep something private, and cannot be corrected afterwards."""
    variable = settings.variable("redact_patterns")
    try:
        if variable in session.switches:
            compile_patterns(settings_for(core, session).redact_patterns)
    except EngramError:
        core.notices.clear("patterns")
        core.notices.post(
            "patterns", f"a session was left unread, as its {variable} was invalid; correct that"
        )
        return False
    return True


def capture(core: Core, session: Session) -> None:
    session, redact = with_transcript(core.db, session), redactor_for(core, session)
    keep_turns = settings_for(core, session).keep_conversation
    if skipped := ingest(core.db, session, redact, keep_turns=keep_turns).skipped_lines:
        core.log.warning("skipped %d unreadable or oversized lines of session %s", skipped, session.id)
    if session.snapshot_due:
        take_snapshot(core.db, session, redact)
    draft.refresh(core.db, session.n)
    publish(core.db, [session.project])
