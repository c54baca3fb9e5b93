"""Digests that are never due by themselves, and that the user can ask for."""

from msgspec.structs import replace

from engram_core import agents
from engram_core.app.capture import redactor_for
from engram_core.app.core import Core
from engram_core.app.routes import is_on_route, may_move_to, suits_its_project
from engram_core.digest.undigested import is_worth_a_call, read_undigested
from engram_core.llm.consent import is_agreed
from engram_core.model.session import Session
from engram_core.settings import variable
from engram_core.store import jobs, projects, queue, sessions
from engram_core.store.database import transaction

BACKFILL = "backfill"  # the reason of such a job


def backfill(core: Core, count: int, route: str, reroute: bool) -> list[Session]:
    """Queues the newest `count` undigested sessions that still have something to digest.

    Returns those that were passed over because they have another route. `reroute` takes them too.
    """
    hidden_projects = projects.hidden(core.db)
    passed_over = []
    queued = 0
    for session in sessions.undigested(core.db):
        if queued == count:
            break
        if session.project in hidden_projects or not may_move_to(core, session, route):
            continue
        if not is_agreed(core.settings, session.agent, route):
            continue
        if not reroute and not _may_go_by(core, session, route):
            passed_over.append(session)
        elif _queue_if_worth_a_call(core, session, route):
            queued += 1
    return passed_over


def _may_go_by(core: Core, session: Session, route: str) -> bool:
    if session.route:
        return is_on_route(core, session, route)
    return suits_its_project(core, session, route)


def _queue_if_worth_a_call(core: Core, session: Session, route: str) -> bool:
    db = core.db
    from_its_start = replace(session, send_from=0)
    undigested = read_undigested(db, from_its_start, redactor_for(core, session))
    if not is_worth_a_call(undigested, BACKFILL):
        return False
    model_switch = core.settings.variables.get(variable("model"), "")
    with transaction(db):
        sessions.set_route(db, session.n, route)
        sessions.allow_model(db, session.n, model_switch)
        queue.add_digest(db, session.n, BACKFILL, undigested.facts.last_at)
    return True


def reroute(core: Core, route: str) -> None:
    """Moves the queued digests to this route, as far as the user has agreed to it for their agents."""
    for job in jobs.digests(core.db):
        session = sessions.get(core.db, job.session)
        if is_agreed(core.settings, session.agent, route) and may_move_to(core, session, route):
            sessions.set_route(core.db, session.n, route)


def held_back(core: Core, route: str) -> list[str]:
    """Returns the agents that have undigested sessions, and no agreement to this route."""
    waiting = {session.agent for session in sessions.undigested(core.db)}
    known = waiting & set(agents.names())
    return sorted(agent for agent in known if not is_agreed(core.settings, agent, route))
