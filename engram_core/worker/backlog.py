"""Work that is never due by itself, and that the user can ask for."""

import os
from dataclasses import replace

from engram_core import agents, settings
from engram_core.digest.stretch import is_worth_a_call, read_stretch
from engram_core.llm.consent import is_agreed
from engram_core.store import inbox, jobs, projects, sessions
from engram_core.store.database import Connection, transaction
from engram_core.worker.catch_up import redactor_for


def backfill(db: Connection, count: int, route: str) -> None:
    """Queues the newest undigested sessions that still have something to digest."""
    hidden, chosen = projects.hidden(db), settings.load()
    for session in sessions.undigested(db) if count else ():
        # One that ran on another route stays with it.
        if session.project in hidden or session.route not in ("", route):
            continue
        if not is_agreed(chosen, session.agent, route):
            continue
        stretch = read_stretch(db, replace(session, send_from=0), redactor_for(session))
        if is_worth_a_call(stretch, "backfill"):
            with transaction(db):
                sessions.set_route(db, session.n, route)
                sessions.allow_model(db, session.n, os.environ.get(settings.variable("model"), ""))
                inbox.queue_digest(db, session.n, "backfill", stretch.facts.last_at)
            count -= 1
        if not count:
            break


def reroute(db: Connection, route: str) -> None:
    for job in jobs.queued(db):
        if is_agreed(settings.load(), sessions.get(db, job.session).agent, route):
            sessions.set_route(db, job.session, route)


def held_back(db: Connection, route: str) -> list[str]:
    """The agents that have undigested sessions, and no agreement to this route."""
    chosen, waiting = settings.load(), {session.agent for session in sessions.undigested(db)}
    return sorted(agent for agent in waiting & set(agents.names()) if not is_agreed(chosen, agent, route))
