"""`engram sessions`."""

import time

import click

from engram_core.app import sessions
from engram_core.app.core import Core
from engram_core.app.sessions import SessionList, Story
from engram_core.cli import output
from engram_core.cli.options import json_option, place_or_all, scope_options, span_options
from engram_core.text import moments
from engram_core.text.strings import ago, clip, counted, some_of
from engram_core.views.details import made_lines

_SHOWN_BY_DEFAULT = 20
_LAST_FAILURES = 5


@click.command("sessions", short_help="List sessions, or tell one's story.")
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("-n", "most", type=click.IntRange(min=1), help="How many. [default: 20; all with --json]")
@span_options
@scope_options
@json_option
@click.pass_obj
def command(
    core: Core,
    session_id: str | None,
    most: int | None,
    since: str,
    until: str,
    project: str | None,
    all_projects: bool,
    as_json: bool,
) -> None:
    """List this project's sessions, newest first, or tell the story of one. The start of an ID is enough.

    A story ends with the command that resumes the session. Counts cover the main thread; subagents are
    reported beside them.
    """
    if session_id:
        story = sessions.story(core, session_id)
        if as_json:
            output.print_json([story])
        else:
            _print_story(story)
        return

    if most is None and not as_json:
        most = _SHOWN_BY_DEFAULT
    found = sessions.list_sessions(core, place_or_all(core, project, all_projects), most, since, until)
    if as_json:
        output.print_json(found.sessions)
    elif found.sessions:
        _print_list(found, with_project=all_projects, with_dates=bool(since or until))
    elif found.short_ids:
        output.remark(f"No session was at work in that span; `{core.command} sessions` lists the latest.")
    else:
        others = "" if all_projects else "--all-projects shows other projects, and "
        output.remark(f"No sessions here yet: {others}`{core.command} ingest --all` reads your history.")


def _print_list(found: SessionList, with_project: bool, with_dates: bool) -> None:
    headers = ["ID", "WHEN", "AGENT"]
    if with_project:
        headers.append("PROJECT")
    rows = []
    for session in found.sessions:
        last_active = session.last_active.timestamp() if session.last_active else 0
        when = moments.minute(last_active) if with_dates else ago(time.time() - last_active)
        row = [found.short_ids[session.id], when, session.agent]
        if with_project:
            row.append(session.project)
        if session.prompts_only:
            rows.append([*row, session.prompts, "?", clip(f"(prompts only) {session.title}", 70)])
        else:
            rows.append([*row, session.prompts, len(session.files), clip(session.title, 70)])
    output.table([*headers, "PROMPTS", "FILES", "TITLE"], rows)
    left_out = found.total - len(found.sessions)
    if left_out:
        output.remark(f"{left_out} more; -n {found.total} shows all.")


def _print_story(story: Story) -> None:
    where = [story.project, story.branch, story.folder]
    digested = "digested" if story.digested else "not digested"
    if story.prompts_only:
        digested = "prompts only: Claude Code has deleted the transcript"
    lines = [
        ("session", f"{story.id} ({story.agent})"),
        ("device", story.device or ""),
        ("project", " · ".join(part for part in where if part)),
        ("when", _period(story)),
        ("prompts", f"{story.prompts}, {digested}"),
        ("tools", _tool_use(story.tools, story.errors)),
        ("subagents", _tool_use(story.subagents.tools, story.subagents.errors)),
        ("edited", some_of(story.edited, 20)),
    ]
    lines += [(line.label, line.text) for line in made_lines(story.made)]
    for failure in story.failures[-_LAST_FAILURES:]:
        lines.append(("failed", f"{failure.target or failure.tool}: {failure.error}"))
    lines += [
        ("status", story.status),
        ("last change", story.last_change),
        ("next", story.next),
        ("handoff", story.handoff),
    ]
    for memory in story.memories:
        lines.append((memory.kind, f"{memory.text} ({memory.id})"))
    output.say(story.title or story.id, "bold cyan")
    output.fields(lines)
    output.say()
    if story.resume_note:
        output.say(story.resume_note, "yellow")
    if story.resume:
        output.say("To resume it:", "bold")
        click.echo(story.resume)  # it is printable, and `output` would join two spaces in a folder's name


def _period(story: Story) -> str:
    if not story.started or not story.last_active:
        return ""
    return f"{moments.minute(story.started.timestamp())} to {moments.minute(story.last_active.timestamp())}"


def _tool_use(tools: dict[str, int], errors: int) -> str:
    if not tools:
        return ""
    calls = some_of([f"{tool} ×{count}" for tool, count in tools.items()], 8)
    return f"{calls}; {counted(errors, 'error')}"
