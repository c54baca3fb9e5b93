"""Work that is never due by itself, and that the user can ask for."""

from dataclasses import replace

from engram_core.digest.stretch import is_worth_a_call, read_stretch
from engram_core.store import inbox, jobs, projects, sessions
from engram_core.store.database import Connection, transaction
from engram_core.worker.catch_up import redactor_for


def backfill(db: Connection, count: int, route: str) -> None:
    """Queues the newest undigested sessions that still have something to digest."""
    hidden = projects.hidden(db)
    for session in sessions.undigested(db) if count else ():
        # One that ran on another route stays with it.
        if session.project in hidden or session.route not in ("", route):
            continue
        stretch = read_stretch(db, replace(session, send_from=0), redactor_for(session))
        if is_worth_a_call(stretch, "backfill"):
            with transaction(db):
                sessions.set_route(db, session.n, route)
                sessions.allow_model(db, session.n)
                inbox.queue_digest(db, session.n, "backfill", stretch.facts.last_at)
            count -= 1
        if not count:
            break


def reroute(db: Connection, route: str) -> None:
    for job in jobs.queued(db):
        sessions.set_route(db, job.session, route)
