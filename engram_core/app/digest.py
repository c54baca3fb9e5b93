"""Does the worker's jobs now, in this process, because the user has asked."""

import os
from collections import Counter
from dataclasses import dataclass
from itertools import count

from engram_core.app import backlog, health
from engram_core.app.capture import require_on
from engram_core.app.core import Core
from engram_core.app.digest_job import Outcome
from engram_core.app.progress import Progress, Stages, no_stages
from engram_core.app.routes import current_access
from engram_core.app.work import work
from engram_core.capture.sweep import sweep
from engram_core.errors import WrongState
from engram_core.model.session import Session
from engram_core.store import jobs, spool
from engram_core.system import locks
from engram_core.text.strings import counted


@dataclass(frozen=True)
class Extras:
    """What to take up besides the jobs that are due."""

    backfill: int = 0  # how many of the newest sessions that were never digested
    retry: bool = False  # the parked jobs
    reroute: bool = False  # the jobs, and the sessions to backfill, that have another route


@dataclass(frozen=True)
class DigestReport:
    digested: int
    failed: int
    pending_jobs: int
    problems: list[str]


def digest_now(core: Core, extras: Extras, stages: Stages = no_stages) -> DigestReport:
    """Waits for any worker to finish, and then tries each job once."""
    require_on(core)
    if extras.backfill and core.settings.skip_llm:
        raise WrongState("skip_llm is on, so nothing can be backfilled", "turn it off first")
    access = current_access(core)
    if access.is_refused and (extras.backfill or extras.reroute):
        raise WrongState(access.obstacle)
    route = access.route

    with stages("Waiting for the worker"):
        lock = locks.take_turn_after_workers(core.folder)
    try:
        core.reread_settings()  # the wait can take minutes
        with stages("Digesting") as progress:
            _fill_queue(core, extras, route)
            passed_over = backlog.backfill(core, extras.backfill, route, extras.reroute)
            outcomes = _work_at_once(core, progress)
    finally:
        os.close(lock)
    # Whatever stopped the last worker has passed.
    core.notices.clear("worker")
    core.notices.clear("settings")

    return DigestReport(
        digested=outcomes["digested"],
        failed=outcomes["failed"] + outcomes["paused"],
        pending_jobs=jobs.pending_count(core.db),
        problems=_problems(core, extras, route) + _passed_over_problems(core, passed_over, route),
    )


def _fill_queue(core: Core, extras: Extras, route: str) -> None:
    spool.drain(core.db)
    sweep(core.db)
    if extras.retry:
        jobs.unpark(core.db)
    if extras.reroute:
        backlog.reroute(core, route)


def _work_at_once(core: Core, progress: Progress) -> Counter[Outcome]:
    total = len(jobs.digests(core.db))
    done = count(1)
    return work(core, at_once=True, after_job=lambda: progress(next(done), total))


def _problems(core: Core, extras: Extras, route: str) -> list[str]:
    problems = list(health.queue_problems(core).values())
    problems += health.waiting_elsewhere(core, route)
    if extras.backfill:
        agents = " ".join(backlog.held_back(core, route))
        if agents:
            agree = f"`{core.command} config set digest_agents --add '{agents}'`"
            problems.append(f"sessions of {agents} were left as drafts; {agree} lets them go to {route}")
    return problems


def _passed_over_problems(core: Core, passed_over: list[Session], route: str) -> list[str]:
    count_by_route = Counter(_own_route(session) for session in passed_over)
    return [
        f"backfill left out {counted(count, 'session')} that can only go through {own_route};"
        f" run it in a session that runs that way, or add --reroute to use {route} instead"
        for own_route, count in count_by_route.items()
    ]


def _own_route(session: Session) -> str:
    return session.route or f"the route that the Claude Code settings in {session.root} give"
