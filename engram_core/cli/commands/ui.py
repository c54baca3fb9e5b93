"""`engram ui`."""

import sys

import click

from engram_core.app.core import Core
from engram_core.cli.options import place_or_all, scope_options
from engram_core.errors import Unavailable


@click.command("ui", short_help="Browse, search and edit in the terminal.")
@scope_options
@click.pass_obj
def command(core: Core, project: str | None, all_projects: bool) -> None:
    """Browse projects, memories, sessions and patterns, searching as you type. ? shows the keys."""
    place = place_or_all(core, project, all_projects)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Unavailable("ui needs a terminal", "in a script, use `engram search --json`")
    from engram_core.tui.app import Browser  # Textual is slow to import

    Browser(core, place).run()
