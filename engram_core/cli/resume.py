"""Stopping and carrying on: `handoff`, `handoffs`, `review` and `statusline`."""

import time
from typing import Any

import click

from engram_core import limits, settings
from engram_core.app import apply, health
from engram_core.app.capture import CatchUp, settings_for
from engram_core.app.digest import Extras
from engram_core.app.digest import digest_now as digest_queue
from engram_core.app.old_core import core_of
from engram_core.capture.sweep import has_grown
from engram_core.cli import output
from engram_core.cli.ingest import open_for_work
from engram_core.cli.old_options import (
    TextCommand,
    chosen_project,
    json_option,
    place_of,
    project_option,
    scope_options,
    text_from,
)
from engram_core.cli.statusline import for_stdin
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import details, write
from engram_core.model.memory import USER
from engram_core.model.session import Session
from engram_core.store import database, facts, identity, memories, projects, queue, sessions, step_log
from engram_core.store import handoffs as stored
from engram_core.store.connection import Connection
from engram_core.text import moments
from engram_core.text.strings import clip, counted, some_of


@click.command(cls=TextCommand, short_help="Say where the next session should start.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@project_option
@json_option
def handoff(words: tuple[str, ...], folder: str | None, as_json: bool) -> None:
    """Set the resume point that the next brief leads with; - reads it from stdin.

    It stands for 7 days, until a later session on this branch has done real work, or until you set another.
    """
    db, text = database.connect(users_folder()), text_from(words, limits.HANDOFF)
    place = place_of(db, folder)
    with apply.changing(db, "handoff", USER) as redact:
        left = write.leave_handoff(db, text, apply.project_to_write(db, place), place["branch"], USER, redact)
    if as_json:
        output.print_json(details.of_written(db, left.id))
    else:
        output.say(f"The next brief leads with this ({left.id}): {clip(left.text, 300)}")
    if len(left.text) > 300:
        output.remark(
            f"A brief has room for about 300 characters; `{users_folder().command()} show {left.id}` has all."
        )


@click.command(short_help="List the handoffs.")
@click.option("-n", "most", type=click.IntRange(1, 10**9), help="How many. [default: 20; all with --json]")
@scope_options
@json_option
def handoffs(most: int | None, folder: str | None, all_projects: bool, as_json: bool) -> None:
    """List this project's handoffs, newest first: those of digests, and those that were set by hand."""
    db = database.connect(users_folder())
    found = stored.newest(db, chosen_project(db, folder, all_projects), most or (-1 if as_json else 20))
    names = projects.names(db)
    if as_json:
        output.print_json([details.of_handoff(each, names) for each in found])
    elif found:
        where = [names.get(each.project, "") if all_projects else each.branch for each in found]
        rows = (
            [e.id, moments.day(e.as_of), e.agent, w, clip(e.text or e.status, 240)]
            for e, w in zip(found, where, strict=True)
        )
        output.table(["ID", "WHEN", "FROM", "PROJECT" if all_projects else "BRANCH", "TEXT"], rows)
    else:
        output.remark(
            f"No handoffs here yet. A digest writes one, and so does `{users_folder().command()} handoff TEXT`."
        )


@click.command(short_help="Say whether it is safe to /clear.")
@click.option(
    "--digest", "digest_now", is_flag=True, help="First digest what is not, one model call for each session."
)
@scope_options
@json_option
def review(digest_now: bool, folder: str | None, all_projects: bool, as_json: bool) -> None:
    """Show what this project's open sessions hold that no digest has read, and what was kept from them."""
    db = open_for_work()
    project = chosen_project(db, folder, all_projects)
    if project and (excluded := identity.excluded_by(db, place_of(db, folder))):
        raise EngramError(
            f"{excluded} is excluded, so nothing is kept; `{users_folder().command()} include` undoes that"
        )
    for session in sessions.live(db, project):
        if has_grown(db, session):
            sessions.mark_changed(db, session.n)
    CatchUp(core_of(db)).run()
    project = chosen_project(db, folder, all_projects)  # the spool may have brought its first session
    reviewed = sessions.live(db, project) or sessions.last_on_this_device(db, project)
    if digest_now:
        for session in sessions.live(db, project):
            queue.add_digest(db, session.n, "review", time.time())
        digest_queue(core_of(db), Extras(), output.progress)
    reports = [_review_of(db, session) for session in reviewed]
    problems = list(health.queue_problems(core_of(db)).values())
    if any(settings_for(core_of(db), session).skip_llm for session in reviewed) or settings.load().skip_llm:
        problems.append("skip_llm is on, so only a draft is kept")
    is_safe = not any(report["undigested_prompts"] or report["undigested_files"] for report in reports)
    if as_json:
        output.print_json({"safe": is_safe, "sessions": reports, "problems": problems})
    else:
        _print_review(is_safe, reports, problems)


def _review_of(db: Connection, session: Session) -> dict[str, Any]:
    known, names, handoff = facts.load(db, session.n), projects.names(db), stored.latest_of(db, session)
    steps = step_log.read(db, session.n, after=known.digested_seq)
    asked = known.request_seq > known.digested_seq  # "thanks" needs no digest
    return {
        "id": session.id,
        "title": known.title,
        "open": session.ended_at is None,
        "undigested_prompts": max(sum(step.kind == "prompt" for step in steps), 1) if asked else 0,
        "undigested_files": list(dict.fromkeys(step.target for step in steps if step.changed_file)),
        "handoff": handoff.text if handoff else "",
        "memories": [details.of_memory(memory, names) for memory in memories.from_session(db, session.id)],
    }


def _print_review(is_safe: bool, reports: list[dict[str, Any]], problems: list[str]) -> None:
    if is_safe:
        output.say("Safe to /clear: nothing is waiting for a digest.", "green")
    else:
        output.say("Not yet safe to /clear: some work is not digested.", "yellow")
    for report in (report for report in reports if report["title"]):
        prompts, files = report["undigested_prompts"], report["undigested_files"]
        waiting = [prompts and counted(prompts, "prompt"), files and f"edits to {some_of(files, 5)}"]
        output.say()
        output.fields(
            [
                (
                    "session",
                    f"{report['id'][:8]} ({'open' if report['open'] else 'ended'}) {report['title']}",
                ),
                ("not digested", "; ".join(filter(None, waiting))),
                ("kept", report["handoff"] and f"handoff: {clip(report['handoff'], 200)}"),
                *(("kept", f"{m['kind']}: {m['text']} ({m['id']})") for m in report["memories"]),
            ]
        )
    for problem in problems:
        output.say(problem, "yellow", "! ")
    if not is_safe and not problems:
        output.say()
        output.say(
            "/clear would start that digest, and the next session gets a draft until it lands."
            f" `{users_folder().command()} review --digest` does it first."
        )


@click.command(short_help="Print one line for Claude Code's status bar.")
@project_option
@json_option
def statusline(folder: str | None, as_json: bool) -> None:
    """Print the number of memories and the prompts until the next digest, or that something is wrong.

    In Claude Code's settings.json: "statusLine": {"type": "command", "command": "engram statusline"}
    """
    line, made_from = for_stdin(folder)
    output.print_json({"line": line, **made_from}) if as_json else click.echo(line)
