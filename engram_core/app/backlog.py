"""Work that is never due by itself, and that the user can ask for."""

import os
from dataclasses import replace

from engram_core import agents, settings
from engram_core.app.capture import redactor_for
from engram_core.app.core import Core
from engram_core.digest.undigested import is_worth_a_call, read_undigested
from engram_core.llm.consent import is_agreed
from engram_core.store import jobs, projects, queue, sessions
from engram_core.store.database import transaction


def backfill(core: Core, count: int, route: str) -> None:
    """Queues the newest undigested sessions that still have something to digest."""
    hidden, chosen = projects.hidden(core.db), core.settings
    for session in sessions.undigested(core.db) if count else ():
        # One that ran on another route stays with it.
        if session.project in hidden or session.route not in ("", route):
            continue
        if not is_agreed(chosen, session.agent, route):
            continue
        undigested = read_undigested(core.db, replace(session, send_from=0), redactor_for(core, session))
        if is_worth_a_call(undigested, "backfill"):
            with transaction(core.db):
                sessions.set_route(core.db, session.n, route)
                sessions.allow_model(core.db, session.n, os.environ.get(settings.variable("model"), ""))
                queue.add_digest(core.db, session.n, "backfill", undigested.facts.last_at)
            count -= 1
        if not count:
            break


def reroute(core: Core, route: str) -> None:
    for job in jobs.digests(core.db):
        if is_agreed(core.settings, sessions.get(core.db, job.session).agent, route):
            sessions.set_route(core.db, job.session, route)


def held_back(core: Core, route: str) -> list[str]:
    """The agents that have undigested sessions, and no agreement to this route."""
    chosen, waiting = core.settings, {session.agent for session in sessions.undigested(core.db)}
    return sorted(agent for agent in waiting & set(agents.names()) if not is_agreed(chosen, agent, route))
