"""The worker's loop, which does the queued jobs until none is due. The caller holds the worker lock.

Each kind of job in `store.queue` has its place:

- a sweep is done at the start of a round, with the rest of the catching up;
- digests are done one to a round, so that a new session's draft never waits for a backlog;
- a purge is done at the end, with the upkeep;
- a reconcile is left to the sync, which each round wakes if it is due.
"""

import time
from collections import Counter
from collections.abc import Callable, Container

from engram_core.app import health
from engram_core.app.capture import CatchUp
from engram_core.app.core import Core
from engram_core.app.cued_folders import publish_cued_folders
from engram_core.app.digest_job import Outcome, check_job, run_job
from engram_core.app.merged_branches import close_merged
from engram_core.app.routes import current_access, is_on_route
from engram_core.app.semantic import embed_quietly
from engram_core.app.sync.schedule import wake_sync_worker
from engram_core.app.upkeep import keep_up
from engram_core.app.wiki import update_quietly
from engram_core.llm.consent import is_agreed, is_agreed_anywhere
from engram_core.model.job import Job
from engram_core.model.session import Session
from engram_core.settings import Settings, variable
from engram_core.store import database, jobs, queue, sessions

_SETTLE_POLL_SECONDS = 0.05


def work(
    core: Core, at_once: bool = False, after_job: Callable[[], object] = lambda: None
) -> Counter[Outcome]:
    """Does what is due, and returns how often each outcome of a digest job came up.

    `at_once` ignores back-off, pauses and the wait for a session to settle, though not the daily cap.
    """
    catch_up = CatchUp(core)
    digests = _Digests(core, catch_up, at_once, after_job)
    health.post_route_notice(core)  # the last worker may have posted it about the jobs that this one takes
    while True:
        core.reread_settings()
        if core.settings.off:
            break
        catch_up.run()
        wake_sync_worker(core)
        if at_once:
            catch_up.settling.clear()

        job = digests.next_job(leave_out=catch_up.settling)
        if job:
            digests.take_up(job)
        elif catch_up.settling:
            time.sleep(_SETTLE_POLL_SECONDS)
        else:
            update_quietly(core)
            embedded = embed_quietly(core, at_once)
            if not embedded:
                break
    _finish(core)
    return digests.outcomes


def _finish(core: Core) -> None:
    if not core.settings.off:
        close_merged(core, None)
        publish_cued_folders(core)
    health.post_notices(core)
    core.notices.clear_if_told("restored")
    if queue.has(core.db, queue.PURGE):  # whoever erased something was stopped halfway
        from engram_core.app.forget import leave_no_trace  # it brings in sync, which is slow to import

        leave_no_trace(core)
    keep_up(core)
    wake_sync_worker(core)
    database.empty_wal(core.db, wait_ms=0)


class _Digests:
    """The digest jobs of one run of the loop. Each is tried once, unless it is queued again meanwhile."""

    def __init__(self, core: Core, catch_up: CatchUp, at_once: bool, after_job: Callable[[], object]) -> None:
        self._core = core
        self._catch_up = catch_up
        self._at_once = at_once
        self._after_job = after_job
        self._tried: set[tuple[int, int]] = set()  # each job's session and generation
        self.outcomes: Counter[Outcome] = Counter()

    def next_job(self, leave_out: Container[int]) -> Job | None:
        """Returns the newest job that has not been tried, of any session but those left out."""
        for job in jobs.digests(self._core.db):
            was_tried = (job.session, job.generation) in self._tried
            if not (was_tried or job.parked or job.session in leave_out):
                return job
        return None

    def take_up(self, job: Job) -> None:
        """Runs the job, drops it, or leaves it waiting."""
        core = self._core
        self._tried.add((job.session, job.generation))
        session = sessions.get(core.db, job.session)
        if _gets_only_a_draft(core.settings, session):
            jobs.finish(core.db, job)
            return
        if not is_agreed(core.settings, session.agent, session.route):
            return  # it waits, and a notice says so

        if self._may_call(job, session):
            if not self.outcomes:
                update_quietly(core)  # a digest is shown the patterns, and memories as the user edited them
            self._record(job, run_job(core, job, while_waiting=self._while_the_model_answers))
        elif not job.checked:
            self._record(job, check_job(core, job))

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
