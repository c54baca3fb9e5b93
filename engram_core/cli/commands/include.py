"""`engram include`."""

import click

from engram_core.app import exclusion, scope
from engram_core.app.core import Core
from engram_core.cli import output
from engram_core.cli.options import json_option, project_option


@click.command("include", short_help="Switch Engram back on for a project.")
@click.argument("path", required=False)
@project_option
@json_option
@click.pass_obj
def command(core: Core, path: str | None, project: str | None, as_json: bool) -> None:
    """Undo `engram exclude` for this project (or the one at PATH), from its next session on."""
    switched = exclusion.set_excluded(core, scope.place_of(core, path or project), excluded=False)
    for warning in switched.warnings:
        output.remark(warning)
    if as_json:
        output.print_json({"project": switched.project, "folder": switched.folder, "excluded": False})
    else:
        output.say(f"Included {switched.folder}, from its next session on.")
