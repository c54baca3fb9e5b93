"""`engram digest`: does the worker's jobs now."""

import click

from engram_core.app.core import Core
from engram_core.app.digest import Extras, digest_now
from engram_core.cli import options, output
from engram_core.text.strings import counted


@click.command("digest", short_help="Do all queued work now.")
@click.option(
    "--backfill",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Also digest the N newest sessions that never were, one model call each.",
)
@click.option("--retry", is_flag=True, help="Take up the jobs that were parked after five failures.")
@click.option("--reroute", is_flag=True, help="Send through this route what waits for another, backfill too.")
@options.json_option
@options.whole_store_options
@click.pass_obj
def command(core: Core, backfill: int, retry: bool, reroute: bool, as_json: bool) -> None:
    """Do all queued work now, in every project, trying each job once.

    Ignores back-off and a paused queue, but not the daily cap. A failed job is reported and kept, and the
    exit code is still 0. A session that is open and below its threshold is not due.
    """
    report = digest_now(core, Extras(backfill=backfill, retry=retry, reroute=reroute), output.progress)
    if as_json:
        output.print_json(report)
        return
    output.say(
        f"Digested {counted(report.digested, 'session')}; {counted(report.pending_jobs, 'job')} pending."
    )
    for problem in report.problems:
        output.say(problem, "yellow")
