"""`engram uninstall`."""

import click

from engram_core.app.core import Core
from engram_core.app.install import uninstall
from engram_core.cli import output
from engram_core.cli.options import json_option


@click.command("uninstall", short_help="Remove the plugin, the command and what setup added.")
@click.option("--purge", is_flag=True, help="Also delete the database, settings, log, caches and wiki pages.")
@json_option
@click.pass_obj
def command(core: Core, purge: bool, as_json: bool) -> None:
    """Stop the worker and undo all that Engram installed. Your data stays unless you give --purge."""
    if as_json:
        steps: list[str] = []
        uninstall(core, purge, report=steps.append)
        output.print_json({"steps": steps, "purged": purge})
    else:
        uninstall(core, purge, report=click.echo)  # `output.say` would import rich after it is deleted
