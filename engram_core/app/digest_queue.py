"""Decides which digest job the worker takes next, and whether it may call a model for it."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from engram_core.app import health
from engram_core.app.capture import CatchUp
from engram_core.app.core import Core
from engram_core.app.routes import current_access, is_on_route
from engram_core.llm.consent import is_agreed, is_agreed_anywhere
from engram_core.model.job import Job
from engram_core.model.session import Session
from engram_core.settings import Settings, variable
from engram_core.store import jobs, parts

if TYPE_CHECKING:
    from engram_core.app.digest_job import Outcome


class DigestQueue:
    """The digest jobs of one run of the loop. Each is tried once, unless it is queued again meanwhile."""

    def __init__(self, core: Core, catch_up: CatchUp, at_once: bool, after_job: Callable[[], object]) -> None:
        self._core = core
        self._catch_up = catch_up
        self._at_once = at_once
        self._after_job = after_job
        self._tried: set[tuple[int, int]] = set()  # each job's session and generation
        self.outcomes: Counter[Outcome] = Counter()
        health.post_route_notice(
            core
        )  # the last worker may have posted it about the jobs that this one takes

    def take_up_next(self) -> bool:
        """Returns False if no job is left to take up."""
        job = self._next_job()
        if job:
            self._take_up(job)
        return job is not None

    def post_notices(self) -> None:
        """Tells why jobs still wait."""
        health.post_notices(self._core)

    def _next_job(self) -> Job | None:
        """Returns the newest job that has not been tried, of any session that is not settling."""
        for job in jobs.digests(self._core.db):
            was_tried = (job.session, job.generation) in self._tried
            if not (was_tried or job.parked or job.session in self._catch_up.settling):
                return job
        return None

    def _take_up(self, job: Job) -> None:
        """Runs the job, drops it, or leaves it waiting."""
        core = self._core
        self._tried.add((job.session, job.generation))
        session = parts.in_step(core.db, job.session)
        if _gets_only_a_draft(core.settings, session):
            jobs.finish(core.db, job)
            self._catch_up.in_full = True
            return
        if not is_agreed(core.settings, session.agent, session.route):
            return  # it waits, and a notice says so

        may_call = self._may_call(job, session)
        if may_call or not job.checked:
            self._catch_up.in_full = True
            self._record(job, self._run(job, may_call))

    def _run(self, job: Job, may_call: bool) -> Outcome:
        # A job can wait through many turns, which need none of this.
        from engram_core.app.digest_job import check_job, run_job
        from engram_core.app.wiki import update_quietly

        core = self._core
        if not may_call:
            return check_job(core, job)
        if not self.outcomes:
            update_quietly(core)  # a digest is shown the patterns, and memories as the user edited them
        return run_job(core, job, while_waiting=self._while_the_model_answers)

    def _may_call(self, job: Job, session: Session) -> bool:
        core = self._core
        settings = core.settings
        if settings.skip_llm or self.outcomes["paused"]:
            return False
        route = current_access(core).route
        if not is_on_route(core, session, route):
            return False
        if health.usage_today(core).calls >= settings.daily_calls:
            return False
        if self._at_once:
            return True
        now = time.time()
        paused_routes = {pause.route for pause in jobs.pauses(core.db) if pause.until > now}
        is_paused = route in paused_routes or session.route in paused_routes
        return not is_paused and job.not_before <= now

    def _while_the_model_answers(self) -> None:
        """Keeps the drafts current, under the settings as they are now, since a call can take minutes."""
        self._core.reread_settings()
        self._catch_up.run()

    def _record(self, job: Job, outcome: Outcome) -> None:
        self.outcomes[outcome] += 1
        self._after_job()
        if outcome in ("digested", "skipped"):  # the session's next job starts again at generation 0
            self._tried.discard((job.session, job.generation))


def _gets_only_a_draft(settings: Settings, session: Session) -> bool:
    ran_with_skip_llm = variable("skip_llm") in session.switches
    return session.off or ran_with_skip_llm or not is_agreed_anywhere(settings, session.agent)
