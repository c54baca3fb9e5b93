"""`engram exclude`."""

import shlex

import click

from engram_core.app import exclusion, scope
from engram_core.app.core import Core
from engram_core.cli import output
from engram_core.cli.options import json_option, project_option


@click.command("exclude", short_help="Switch Engram off for a project.")
@click.argument("path", required=False)
@project_option
@json_option
@click.pass_obj
def command(core: Core, path: str | None, project: str | None, as_json: bool) -> None:
    """Capture and inject nothing in this project (or the one at PATH) and the folders under it.

    Excluding your home folder covers only the sessions that run in it directly.

    Its queued work is dropped, and sessions that run while it is excluded are never read, even later.
    In other sessions, each turn that reaches it is left out.
    What is already stored stays; `engram forget` erases a memory.
    """
    switched = exclusion.set_excluded(core, scope.place_of(core, path or project), excluded=True)
    for warning in switched.warnings:
        output.remark(warning)
    if as_json:
        output.print_json({"project": switched.project, "folder": switched.folder, "excluded": True})
    else:
        include = f"{core.command} include {shlex.quote(switched.folder)}"
        output.say(f"Excluded {switched.folder}. `{include}` undoes this.")
    if switched.is_home_folder:
        output.remark(
            f"Projects under your home folder stay on; `{core.command} config set off true` stops all."
        )
