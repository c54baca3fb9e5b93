"""`status`, `doctor` and `log`."""

import time
from dataclasses import asdict
from typing import Any

import click

from engram_core import __version__
from engram_core.app import agent_survey, bug_report, checks
from engram_core.app.health import usage_today
from engram_core.app.old_core import core_of
from engram_core.app.repair import repair
from engram_core.cli import friction, output
from engram_core.cli.old_options import chosen_project, json_option, scope_options, whole_store_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import jobs, memories, opening, projects, sessions
from engram_core.store.connection import DatabaseError
from engram_core.system.logs import last_lines
from engram_core.text.strings import ago, counted

_NOT_FIXED = "Not fixed: "
_MARKS = {"ok": ("ok", "green"), "warning": ("warn", "yellow"), "failed": ("FAIL", "bold red")}


@click.command(short_help="Show health, the queue and today's model calls.")
@json_option
@whole_store_options
def status(as_json: bool) -> None:
    """Show whether Engram is healthy, what is queued, who pays, today's calls, and which agents are wired.

    Covers every project, and exits 0 whatever it finds. `engram doctor` looks deeper.
    """
    report = _report(checks.examine(".", thorough=False))
    if as_json:
        output.print_json(report)
        return
    verdict = ("healthy", "green") if report["healthy"] else ("needs attention", "bold red")
    if report["healthy"] and report["warnings"]:
        verdict = ("see the warnings below", "yellow")
    output.say(f"Engram {__version__}: {'off' if report['off'] else verdict[0]}", verdict[1])
    calls = f"{report['calls_today']} of {counted(report['daily_calls'], 'model call')}"
    tokens = f"{report['input_tokens_today']:,} tokens in, {report['output_tokens_today']:,} out"
    stored = f"{counted(report['sessions'], 'session')}, {counted(report['memories'], 'memory', 'memories')}"
    payer = report["payer"] and f", paid by {report['payer']}"
    model = "none: skip_llm is on" if report["skip_llm"] else f"{report['model']}, {report['route']}{payer}"
    last_hook = report["seconds_since_hook"]
    output.fields(
        [
            ("queue", f"{report['pending_jobs']} pending, {report['parked_jobs']} parked"),
            ("today", f"{calls}; {tokens}"),
            ("model", model),
            ("last hook", "none yet" if last_hook is None else ago(last_hook)),
            ("stored", f"{stored}, in {report['data']}"),
            ("excluded", ", ".join(report["excluded"])),
            *agent_survey.lines(report["agents"]),
        ]
    )
    for key, style in (("problems", "bold red"), ("warnings", "yellow")):
        for text in report[key]:
            output.say(text, style, "! ")


def _report(found: checks.Examination) -> dict[str, Any]:
    db = found.db
    usage = usage_today(core_of(db)) if db else jobs.Usage(0, 0, 0)
    last_hook = sessions.last_seen(db) if db else 0
    problems = [check.detail for check in found.checks if check.level == "failed"]
    return {
        "version": __version__,
        "healthy": not problems,
        "problems": problems,
        "warnings": [check.detail for check in found.checks if check.level == "warning"],
        "pending_jobs": jobs.pending_count(db) if db else 0,
        "parked_jobs": sum(job.parked for job in jobs.digests(db)) if db else 0,
        "calls_today": usage.calls,
        "input_tokens_today": usage.input_tokens,
        "output_tokens_today": usage.output_tokens,
        **{
            key: getattr(found.settings, key)
            for key in ("daily_calls", "backend", "model", "skip_llm", "off")
        },
        "route": found.route,
        "payer": found.payer,
        "seconds_since_hook": max(int(time.time() - last_hook), 0) if last_hook else None,
        "sessions": sessions.count_with_activity(db) if db else 0,
        "memories": memories.count_active(db) if db else 0,
        "excluded": list(projects.excluded(db).values()) if db else [],
        "agents": found.agents,
        "data": users_folder().path,
    }


@click.command(short_help="Check the install, and explain recent friction.")
@click.option("--fix", is_flag=True, help="First restore a damaged database, and rebuild what is derived.")
@click.option(
    "--report", "for_a_bug", is_flag=True, help="Print a redacted summary for a bug report instead."
)
@scope_options
@json_option
@click.pass_context
def doctor(
    context: click.Context, fix: bool, for_a_bug: bool, folder: str | None, all_projects: bool, as_json: bool
) -> None:
    """Check the install, then report this project's friction of the last 14 days. Calls no model.

    Each finding names its remedy. Exits 1 when something is broken; warnings and friction exit 0.
    """
    fixed = _fix(say=not (as_json or for_a_bug)) if fix else []
    found = checks.examine(folder or ".", thorough=True)
    if for_a_bug:
        summary = bug_report.build(found)
        output.print_json(summary) if as_json else output.paragraph(bug_report.as_text(summary))
        return
    broken = any(check.level == "failed" for check in found.checks)
    broken |= any(step.startswith(_NOT_FIXED) for step in fixed)
    signals = friction.report(found.db, chosen_project(found.db, folder, all_projects)) if found.db else []
    if as_json:
        listed = [{**asdict(check), "ok": check.level != "failed"} for check in found.checks]
        output.print_json({"healthy": not broken, "checks": listed, "friction": signals, "fixed": fixed})
    else:
        for check in found.checks:
            mark, style = _MARKS[check.level]
            output.say(check.detail, style, f"{mark:<5}{check.name:<12}")
        friction.print_report(signals, name_projects=all_projects)
    context.exit(int(broken))


def _fix(say: bool) -> list[str]:
    """What it cannot mend, the checks name next."""
    steps = []
    try:
        for step in repair():
            steps.append(step)
    except EngramError as error:
        steps.append(f"{_NOT_FIXED}{error}")
    except (DatabaseError, OSError) as error:
        steps.append(
            f"{_NOT_FIXED}{opening.explain(users_folder(), error).message(users_folder().command())}"
        )
    for step in steps if say else ():
        output.say(step)
    return steps


@click.command(short_help="Show the end of the log.")
@click.option("-n", "--lines", "count", type=click.IntRange(min=1), default=40, show_default=True)
@json_option
@whole_store_options
def log(count: int, as_json: bool) -> None:
    """Show the last lines of the worker's log. It holds ids, counts and errors, never conversation."""
    lines = last_lines(users_folder(), count)
    if as_json:
        output.print_json(lines)
        return
    for line in lines:
        output.say(line, "red" if " ERROR " in line else "yellow" if " WARNING " in line else "")
    if not lines:
        output.remark("The log is empty.")
