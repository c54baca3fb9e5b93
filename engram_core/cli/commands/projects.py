"""`engram projects`."""

import time

import click

from engram_core.app import projects
from engram_core.app.core import Core
from engram_core.app.projects import ProjectInfo
from engram_core.cli import output
from engram_core.cli.options import by_id_options, json_option
from engram_core.text.strings import ago


@click.group("projects", invoke_without_command=True, short_help="List, rename or merge projects.")
@by_id_options
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the projects, or change one. A PROJECT is its name, its folder or the start of its id."""
    if context.invoked_subcommand is None:
        context.invoke(list_projects, as_json=as_json)


@command.command("list")
@json_option
@click.pass_obj
def list_projects(core: Core, as_json: bool) -> None:
    """List every project, the most recently active first."""
    found = projects.list_projects(core)
    if as_json:
        output.print_json(found)
    elif found:
        headers = ["ID", "NAME", "SESSIONS", "MEMORIES", "ACTIVE", "FOLDER"]
        output.table(headers, [_row(project) for project in found])
    else:
        output.remark("No projects yet. The first session in a folder makes one.")


def _row(project: ProjectInfo) -> list[object]:
    active = ""
    if project.excluded:
        active = "excluded"
    elif project.last_active:
        active = ago(time.time() - project.last_active.timestamp())
    return [project.id[:8], project.name, project.sessions, project.memories, active, project.folder]


@command.command()
@click.argument("project")
@click.argument("name")
@json_option
@click.pass_obj
def rename(core: Core, project: str, name: str, as_json: bool) -> None:
    """Give a project the name that briefs and lists show. Its wiki pages keep their paths."""
    renamed = projects.rename(core, project, name)
    if as_json:
        output.print_json(renamed)
    else:
        output.say(f"Renamed {project} to {renamed.name}.")


@command.command()
@click.argument("old", metavar="FROM")
@click.argument("new", metavar="INTO")
@json_option
@click.pass_obj
def merge(core: Core, old: str, new: str, as_json: bool) -> None:
    """Move all of one project into another. From then on, both folders are one project.

    INTO may also be a folder that Engram has not seen yet. This cannot be undone.
    """
    merged = projects.merge(core, old, new)
    if as_json:
        output.print_json({"merged": merged.old_id, "id": merged.id, "name": merged.name})
    else:
        output.say(f"Merged {merged.old_name} into {merged.name}.")
