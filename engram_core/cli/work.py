"""`ingest` and `digest`: the worker's jobs, done now."""

import os
from collections import Counter
from pathlib import Path

import click

from engram_core import locks, notices, paths, settings
from engram_core.agents.claude_code import config
from engram_core.brief import draft
from engram_core.brief.publish import publish
from engram_core.capture import conversation, history
from engram_core.capture.ingest import Ingested
from engram_core.capture.ingest import ingest as ingest_session
from engram_core.capture.sweep import sweep
from engram_core.cli import output
from engram_core.cli.options import json_option, whole_store_options
from engram_core.errors import EngramError
from engram_core.logs import start_logging
from engram_core.model import Session
from engram_core.store import database, facts, jobs, spool
from engram_core.store.database import Connection
from engram_core.text import counted
from engram_core.worker import backlog, health
from engram_core.worker.catch_up import CatchUp, redactor_for, settings_for
from engram_core.worker.digest_job import Result
from engram_core.worker.embed import embed_quietly
from engram_core.worker.learn import learn_quietly
from engram_core.worker.loop import current_route, work


def open_for_work() -> Connection:
    if settings.load().off:
        raise EngramError(f"Engram is off; run `{paths.command()} config set off false`, or unset ENGRAM_OFF")
    db = database.connect()
    start_logging()
    return db


@click.command(short_help="Read transcripts, with no model call.")
@click.argument("given", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--all", "whole_history", is_flag=True, help="Read all of Claude Code's history.")
@json_option
@whole_store_options
def ingest(given: tuple[Path, ...], whole_history: bool, as_json: bool) -> None:
    """Read transcripts (files, or folders of them) into the store. Calls no model, and is safe to repeat.

    With no PATH, read what is new in the sessions that the hooks have recorded. Imported sessions get a
    draft; only `engram digest --backfill N` spends model calls on them.
    """
    history_dir = Path(config.history_dir())
    files = history.collect([*given, *([history_dir] if whole_history and history_dir.is_dir() else [])])
    db = open_for_work()
    CatchUp(db).run()  # first, as the spool may say that one of these ran with Engram off
    total, read, skipped = Ingested(), [], {}
    with output.progress_bar() as bar:
        for path in bar.track(files, description="Reading transcripts"):
            outcome = _ingest_file(db, path, total)
            if isinstance(outcome, str):
                skipped[str(path)] = outcome
            else:
                read.append(outcome)
        publish(db, {session.project for session in read})
        bar.add_task("Finding patterns", total=None)
        learn_quietly(db)
    embed_all(db)
    database.empty_wal(db, wait_ms=0)

    if given and not read and set(skipped.values()) <= {history.NO_CONVERSATION}:
        named = given[0] if len(given) == 1 else "any of these"
        raise EngramError(f"found no Claude Code conversation in {named}; give a .jsonl transcript, or --all")
    if as_json:
        reasons = [{"path": path, "reason": reason} for path, reason in skipped.items()]
        counts = {"sessions": len(read), "records": total.records, "skipped_lines": total.skipped_lines}
        output.print_json({**counts, "skipped": reasons})
        return
    if not given and not whole_history:
        output.say(f"Recorded sessions are up to date. `{paths.command()} ingest --all` adds earlier ones.")
        return
    output.say(f"Read {counted(len(read), 'session')}: {counted(total.records, 'new record')}.")
    for reason, count in Counter(skipped.values()).items():
        output.say(f"Skipped {counted(count, 'file')}: {reason}.", "yellow")
    if total.skipped_lines:
        output.say(f"Skipped {counted(total.skipped_lines, 'unreadable or oversized line')}.", "yellow")


def _ingest_file(db: Connection, path: Path, total: Ingested) -> Session | str:
    try:
        session = history.session_for(db, path)
        if isinstance(session, str):
            return session
        redact, keep_turns = redactor_for(session), settings_for(session).keep_conversation
        was_read = facts.load(db, session.n).seq
        result = ingest_session(db, session, redact, path, keep_turns)
        if keep_turns and was_read:
            conversation.keep_earlier(db, session, redact, path)
    except OSError as error:  # one unreadable file must not stop an import
        return f"cannot be read ({error.strerror})"
    total.records += result.records
    total.skipped_lines += result.skipped_lines
    draft.refresh(db, session.n)
    return session if facts.load(db, session.n).seq else "only a copy of another session"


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
    problems = [*health.queue_problems(db).values(), *health.waiting_elsewhere(db, route)]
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
    with output.progress_bar() as bar:
        task = bar.add_task("Waiting for the worker", total=None)
        lock = locks.take_turn_after_workers()
        spool.drain(db)
        sweep(db)
        if retry:
            jobs.unpark(db)
        if reroute:
            backlog.reroute(db, route)
        backlog.backfill(db, backfill, route)
        bar.update(task, description="Digesting", total=len(jobs.queued(db)))
        results = work(db, at_once=True, after_job=lambda: bar.advance(task))
        os.close(lock)
    for solved in ("worker", "settings"):
        notices.clear(solved)
    return results


def embed_all(db: Connection) -> None:
    """Where semantic search is on. A failure is a note, as search works without it."""
    with output.progress_bar() as bar:
        task = bar.add_task("Embedding", total=None)
        while done := embed_quietly(db, at_once=True):
            bar.advance(task, done)
    if problem := notices.standing().get("semantic"):
        output.note(problem)
