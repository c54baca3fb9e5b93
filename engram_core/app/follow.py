"""Stands in for the hooks of an agent that runs none, by what its transcripts show."""

import time
from collections.abc import Iterable
from pathlib import Path

from engram_core import agents
from engram_core.agents.claude_code import config
from engram_core.agents.common.reading import file_stamp
from engram_core.app.capture import CatchUp
from engram_core.app.core import Core
from engram_core.app.routes import current_access
from engram_core.capture import history
from engram_core.capture.history import Origin, Source
from engram_core.capture.sweep import IDLE_SECONDS, has_grown, sweep
from engram_core.model.plain import Event
from engram_core.model.session import Session
from engram_core.store import identity, inbox, jobs, sessions, spool
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.system.wake import wake_worker
from engram_core.text.strings import storable

_SWEEP_SECONDS = 60


def transcript_paths() -> list[Path]:
    """Returns the files and folders in which the agents to follow keep their transcripts."""
    paths: list[Path] = []
    for agent in agents.every():
        # Where Claude Code's hooks run, a session without them was meant to have none.
        if agent.name == agents.CLAUDE_CODE and config.runs_our_hooks():
            continue
        paths += agent.transcripts().history()
    return paths


class Follower:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._swept_at = time.monotonic()
        self._newest_job_seen = 0.0  # when it was queued

    def capture(self, changed: Iterable[Path]) -> list[Session]:
        """Reads the changed transcripts, publishes their drafts, and returns the sessions that had grown."""
        core = self._core
        if core.settings.off:
            return []
        spool.drain(core.db)  # first, as it may say that one of these runs with Engram off

        grown = []
        for source in _recent_sources(changed):
            session = _record_growth(core, source)
            if session:
                grown.append(session)

        is_sweep_due = time.monotonic() - self._swept_at > _SWEEP_SECONDS
        if is_sweep_due:
            self._swept_at = time.monotonic()
            sweep(core.db)
        if grown or is_sweep_due:
            CatchUp(core).run()
        return grown

    def wake_worker_for_new_jobs(self) -> None:
        core = self._core
        unchecked = [job for job in jobs.digests(core.db) if not job.checked]
        newest = max((job.queued_at for job in unchecked), default=0.0)
        if newest > self._newest_job_seen:
            self._newest_job_seen = newest
            wake_worker(core.folder, current_access(core).route, core.settings.skip_llm, at_start=False)


def _recent_sources(changed: Iterable[Path]) -> list[Source]:
    """Returns the sources at these paths that were written lately. Older ones are left to `ingest`."""
    files: set[Path] = set()
    for path in changed:
        without_wal = Path(str(path).removesuffix("-wal"))  # a database is written through its log
        files.update(history.files_in(without_wal))

    since = time.time() - IDLE_SECONDS
    recent = []
    for file in files:
        _, written_at = file_stamp(file)
        if file.suffix not in history.DATABASE_ENDINGS and written_at <= since:
            continue
        for source in history.sources_in(file, history.every_reader()) or []:
            if _written_at(source) > since:
                recent.append(source)
    return recent


def _written_at(source: Source) -> float:
    _, written_at = source.reader.stamp(source.path)
    return written_at


def _record_growth(core: Core, source: Source) -> Session | None:
    """Marks the source's session to be read, and returns it. Returns None if there is nothing to read."""
    db = core.db
    try:
        known = history.known_session(db, source)
        if known and known.off:
            return None
        if known:
            _follow_to_newer_file(db, known, source)
            if not has_grown(db, sessions.get(db, known.n)):
                return None
        origin = history.origin_of(source, history.known_folders(db))
    except OSError:
        return None
    if origin is None or identity.is_excluded(db, origin.place):
        return None

    if known and _came_another_way(known):
        sessions.mark_changed(db, known.n)  # and no more, so that it keeps its route and its switches
        return known
    with transaction(db):
        inbox.apply(db, _stop_event(core, source, origin))
    return history.known_session(db, source)


def _follow_to_newer_file(db: Connection, session: Session, source: Source) -> None:
    """An agent may carry a resumed session on in a new file."""
    recorded = Source(source.agent, Path(session.transcript))
    if _written_at(source) > _written_at(recorded):
        sessions.set_transcript(db, session.n, storable(str(source.path)))


def _came_another_way(session: Session) -> bool:
    was_started_by_a_hook = bool(session.started_at)
    was_imported = not session.route
    return was_started_by_a_hook or was_imported


def _stop_event(core: Core, source: Source, origin: Origin) -> Event:
    """Returns the event that the agent's Stop hook would have sent."""
    return {
        "kind": "stop",
        "agent": source.agent,
        "session": source.session_id,
        "time": time.time(),
        "transcript": storable(str(source.path)),
        "pid": None,
        "client": "",
        "attended": origin.attended,
        "place": origin.place,
        "route": current_access(core).route,
        "switches": core.settings.session_switches(),
    }
