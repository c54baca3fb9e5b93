"""Stands in for the hooks of an agent that runs none, by what its transcripts show."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from engram_core import agents, settings
from engram_core.agents.claude_code import config
from engram_core.agents.common.replay import file_stamp
from engram_core.app.capture import CatchUp
from engram_core.app.core import Core
from engram_core.app.work import current_route
from engram_core.capture import history
from engram_core.capture.sweep import IDLE_SECONDS, has_grown, sweep
from engram_core.model.plain import Event
from engram_core.model.session import Session
from engram_core.store import identity, inbox, jobs, sessions, spool
from engram_core.store.database import transaction
from engram_core.text.strings import storable

_SWEEP_EVERY = 60


def places() -> list[Path]:
    """Where Claude Code's hooks run, a session without them was meant to have none."""
    has_hooks = config.runs_our_hooks()
    followed = [agent for agent in agents.every() if agent.name != agents.CLAUDE_CODE or not has_hooks]
    return [path for agent in followed for path in agent.transcripts().history()]


class Follower:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._db, self._swept_at = core.db, time.monotonic()

    def take(self, changed: Iterable[Path]) -> list[Session]:
        """Returns the sessions that had something new, each with its draft published."""
        self._core.reread_settings()
        db, chosen = self._db, self._core.settings
        if chosen.off:
            return []
        spool.drain(db)  # first, as it may say that one of these runs with Engram off
        noted = [session for source in _recent(changed) if (session := self._note(source, chosen))]
        if is_due := time.monotonic() - self._swept_at > _SWEEP_EVERY:
            self._swept_at = time.monotonic()
            sweep(db)
        if noted or is_due:
            CatchUp(self._core).run()
        return noted

    def newest_job(self) -> float:
        return max((job.queued_at for job in jobs.digests(self._db) if not job.checked), default=0)

    def _note(self, source: history.Source, chosen: settings.Settings) -> Session | None:
        db = self._db
        try:
            known = history.known_session(db, source)
            if known and not known.off and _has_moved(known, source):
                sessions.set_transcript(db, known.n, storable(str(source.path)))
            if known and (known.off or not has_grown(db, sessions.get(db, known.n))):
                return None
            origin = history.origin_of(source, history.known_folders(db))
        except OSError:
            return None
        if origin is None or identity.is_excluded(db, origin.place):
            return None
        if known and (known.started_at or not known.route):  # a hook's, or imported: those keep their terms
            sessions.mark_changed(db, known.n)
            return known
        event: Event = {
            "kind": "stop",
            "agent": source.agent,
            "session": source.session_id,
            "time": time.time(),
            "transcript": storable(str(source.path)),
            "pid": None,
            "client": "",
            "attended": origin.attended,
            "place": origin.place,
            "route": current_route(chosen),
            "switches": chosen.session_switches(),
        }
        with transaction(db):
            inbox.apply(db, event)
        return history.known_session(db, source)


def _has_moved(session: Session, source: history.Source) -> bool:
    """An agent may carry a resumed session on in a new file."""
    return source.reader.stamp(source.path)[1] > source.reader.stamp(Path(session.transcript))[1]


def _recent(changed: Iterable[Path]) -> Iterator[history.Source]:
    """Anything older is history, which only `ingest` reads."""
    since = time.time() - IDLE_SECONDS
    # A database is written through its log.
    for file in {file for path in changed for file in history.files_in(Path(str(path).removesuffix("-wal")))}:
        if file.suffix == ".db" or file_stamp(file)[1] > since:
            found = history.sources_in(file, history.every_reader()) or ()
            yield from (source for source in found if source.reader.stamp(source.path)[1] > since)
