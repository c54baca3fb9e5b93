"""`digest`: the worker's queue, done now."""

import os
from collections import Counter
from itertools import count

import click

from engram_core import settings
from engram_core.app import backlog, health
from engram_core.app.digest_job import Result
from engram_core.app.old_core import core_of
from engram_core.app.work import current_route, work
from engram_core.capture.sweep import sweep
from engram_core.cli import output
from engram_core.cli.ingest import open_for_work
from engram_core.cli.old_options import json_option, whole_store_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import jobs, spool
from engram_core.store.connection import Connection
from engram_core.system import locks
from engram_core.system.notices import Notices
from engram_core.text.strings import counted


@click.command(short_help="Do all queued work now.")
@click.option(
    "--backfill",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Also digest the N newest sessions that never were, one model call each.",
)
@click.option("--retry", is_flag=True, help="Take up the jobs that were parked after five failures.")
@click.option("--reroute", is_flag=True, help="Send jobs that wait for another route through this one.")
@json_option
@whole_store_options
def digest(backfill: int, retry: bool, reroute: bool, as_json: bool) -> None:
    """Do all queued work now, in every project, trying each job once.

    Ignores back-off and a paused queue, but not the daily cap. A failed job is reported and kept, and the
    exit code is still 0. A session that is open and below its threshold is not due.
    """
    db, chosen = open_for_work(), settings.load()
    if backfill and chosen.skip_llm:
        raise EngramError("skip_llm is on, so nothing can be backfilled; turn it off first")
    route = current_route(chosen)
    results = digest_queue(db, backfill, retry, reroute)
    problems = [*health.queue_problems(core_of(db)).values(), *health.waiting_elsewhere(core_of(db), route)]
    if backfill and (held := " ".join(backlog.held_back(core_of(db), route))):
        agree = f"`{users_folder().command()} config set digest_agents --add '{held}'`"
        problems.append(f"sessions of {held} were left as drafts; {agree} lets them go to {route}")
    failed, pending = results["failed"] + results["paused"], jobs.pending_count(db)
    if as_json:
        counts = {"digested": results["digested"], "failed": failed, "pending_jobs": pending}
        output.print_json({**counts, "problems": problems})
        return
    output.say(f"Digested {counted(results['digested'], 'session')}; {counted(pending, 'job')} pending.")
    for problem in problems:
        output.say(problem, "yellow")


def digest_queue(
    db: Connection, backfill: int = 0, retry: bool = False, reroute: bool = False
) -> Counter[Result]:
    route = current_route(settings.load())
    with output.progress("Waiting for the worker"):
        lock = locks.take_turn_after_workers(users_folder())
    with output.progress("Digesting") as show:
        spool.drain(db)
        sweep(db)
        if retry:
            jobs.unpark(db)
        if reroute:
            backlog.reroute(core_of(db), route)
        backlog.backfill(core_of(db), backfill, route)
        done, total = count(1), len(jobs.digests(db))
        results = work(core_of(db), at_once=True, after_job=lambda: show(next(done), total))
        os.close(lock)
    for solved in ("worker", "settings"):
        Notices(users_folder()).clear(solved)
    return results
