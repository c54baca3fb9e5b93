"""`engram activity`."""

from datetime import date
from pathlib import PurePosixPath

import click

from engram_core.app.activity import ActivityReport, DayOfProject, DayOfSession, activity
from engram_core.app.core import Core
from engram_core.cli import output
from engram_core.cli.options import json_option, place_or_all, scope_options, span_options
from engram_core.text.requests import as_task
from engram_core.text.strings import clip, counted, some_of

_LONGEST_TITLE = 100
_MOST_COMMITS = 6
_MOST_FILES = 3
_UNTELLING_BRANCHES = ("", "main", "master", "HEAD")


@click.command("activity", short_help="Tell what you did, by day and project.")
@span_options
@scope_options
@json_option
@click.pass_obj
def command(
    core: Core, since: str, until: str, project: str | None, all_projects: bool, as_json: bool
) -> None:
    """Tell what you did, by day and project, as Markdown for a stand-up. Calls no model.

    Without a span, it covers today and the last day before it on which you worked; on a Monday that
    includes Friday. It leaves out empty sessions, and a script's runs that changed nothing.
    `engram sessions ID` tells more of one session, and how to resume it.
    """
    report = activity(core, place_or_all(core, project, all_projects), since, until)
    if as_json:
        output.print_json([_as_json(day) for day in report.days])
    elif report.days:
        _print_days(report.days, report.short_ids)
    else:
        output.remark(_why_none(report, core.command, all_projects))


def _as_json(day: DayOfProject) -> dict[str, object]:
    sessions = [_session_as_json(session) for session in day.sessions]
    return {"day": str(day.day), "project": day.project, "sessions": sessions}


def _session_as_json(session: DayOfSession) -> dict[str, object]:
    described: dict[str, object] = {"id": session.id, "title": session.title}
    if session.prompts_only:
        described["prompts_only"] = True
    return described


def _print_days(days: list[DayOfProject], short_ids: dict[str, str]) -> None:
    for day in days:
        if day is not days[0]:
            output.say()
        output.say(f"{_spelled(day.day)} · {day.project}", "bold cyan")
        for session in day.sessions:
            output.say(_headline(session, day.day, short_ids[session.id]), "dim", "- ")
            for line in _results(session):
                output.say(line, "dim", "  - ")


def _spelled(day: date) -> str:
    year = "" if day.year == date.today().year else f" {day.year}"
    return f"{day:%A} {day.day} {day:%B}{year}"


def _headline(session: DayOfSession, day: date, short_id: str) -> str:
    title = clip(as_task(session.title), _LONGEST_TITLE) or "Untitled"
    about = ["prompts only"] if session.prompts_only else []
    if session.began < day:
        about.append("continued")
    if session.branch not in _UNTELLING_BRANCHES:
        about.append(session.branch)
    about.append(short_id)
    return f"{title} ({', '.join(about)})"


def _results(session: DayOfSession) -> list[str]:
    lines = [session.status] if session.status else []
    commits = []
    for made in session.made:
        if made.kind == "commit":
            commits.append(f"Committed: {made.title}")
        elif made.kind == "pull_request":
            number = f" #{made.number}" if made.number else ""
            lines.append(f"Pull request{number}: {made.title}")
        elif made.title != session.title:
            lines.append(f"Planned: {made.title}")
    if len(commits) > _MOST_COMMITS + 1:
        commits[_MOST_COMMITS:] = [f"and {counted(len(commits) - _MOST_COMMITS, 'more commit')}"]
    if session.files and not commits:
        names = dict.fromkeys(PurePosixPath(path).name for path in session.files)
        lines.append(f"Edited {some_of(list(names), _MOST_FILES)}")
    return lines + commits


def _why_none(report: ActivityReport, engram: str, all_projects: bool) -> str:
    others = "" if all_projects else " --all-projects shows other projects."
    if report.is_excluded:
        return f"This project is excluded. `{engram} sessions` lists what was stored before.{others}"
    if report.last_active:
        return (
            f"No work in that span. The last was on {report.last_active}: try --since with that date.{others}"
        )
    return f"No work is recorded yet. `{engram} ingest --all` reads your history.{others}"
