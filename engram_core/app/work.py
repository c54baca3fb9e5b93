"""Does what is due until nothing is. The caller holds the worker lock."""

import time
from collections import Counter
from collections.abc import Callable

from engram_core import settings
from engram_core.agents.claude_code import config
from engram_core.app import health
from engram_core.app.apply import leave_no_trace
from engram_core.app.capture import CatchUp
from engram_core.app.core import Core
from engram_core.app.digest_job import Result, run_job
from engram_core.app.semantic import embed_quietly
from engram_core.app.sync.schedule import wake_sync_worker
from engram_core.app.upkeep import keep_up
from engram_core.app.wiki import update_quietly
from engram_core.llm.consent import is_agreed, is_agreed_anywhere
from engram_core.llm.route import route_of
from engram_core.model.job import Job
from engram_core.store import database, jobs, queue, sessions


def work(
    core: Core, at_once: bool = False, after_job: Callable[[], object] = lambda: None
) -> Counter[Result]:
    """`at_once` ignores back-off, pauses and the settle wait, though not the daily cap."""
    catch_up, results = CatchUp(core), Counter[Result]()
    tried: set[tuple[int, int]] = set()
    paused = False
    while True:
        core.reread_settings()
        chosen = core.settings
        if chosen.off:
            break
        catch_up.run()
        wake_sync_worker(core)
        if at_once:
            catch_up.settling.clear()
        ready = (
            job for job in jobs.digests(core.db) if job.session not in catch_up.settling and not job.parked
        )
        job = next((job for job in ready if (job.session, job.generation) not in tried), None)
        if job is None and not catch_up.settling:
            update_quietly(core)
            if embed_quietly(core, at_once):
                continue
            break
        if job is None:
            time.sleep(0.05)
            continue
        tried.add((job.session, job.generation))
        session = sessions.get(core.db, job.session)
        is_for_drafts = settings.variable("skip_llm") in session.switches
        if session.off or is_for_drafts or not is_agreed_anywhere(chosen, session.agent):
            jobs.finish(core.db, job)
            continue
        if not is_agreed(chosen, session.agent, session.route):
            continue  # it waits, and is reported
        may_call = not paused and _may_call(core, job, session.route, chosen, at_once)
        if may_call and not results:  # a digest is shown the patterns, and memories as the user edited them
            update_quietly(core)
        if may_call or not job.checked:
            result = run_job(core, job, may_call, catch_up.run)
            paused |= result == "paused"
            results[result] += 1
            after_job()
            if result in ("digested", "skipped"):  # its next job starts again at generation 0
                tried.discard((job.session, job.generation))
    health.post_notices(core)
    core.notices.clear_if_told("restored")
    if queue.has(core.db, queue.PURGE):  # whoever erased something was stopped halfway
        leave_no_trace(core.db)
    keep_up(core)
    wake_sync_worker(core)
    database.empty_wal(core.db, wait_ms=0)
    return results


def current_route(chosen: settings.Settings) -> str:
    return route_of(chosen, config.effective_env())


def _may_call(core: Core, job: Job, route: str, chosen: settings.Settings, at_once: bool) -> bool:
    if chosen.skip_llm or route != current_route(chosen):
        return False
    if health.usage_today(core).calls >= chosen.daily_calls:
        return False
    resumes = max([job.not_before, *(pause.until for pause in jobs.pauses(core.db) if pause.route == route)])
    return at_once or resumes <= time.time()
