"""`engram log`."""

import click

from engram_core.app.core import Core
from engram_core.cli import output
from engram_core.cli.options import json_option, whole_store_options
from engram_core.system.logs import last_lines


@click.command("log", short_help="Show the end of the log.")
@click.option("-n", "--lines", "count", type=click.IntRange(min=1), default=40, show_default=True)
@json_option
@whole_store_options
@click.pass_obj
def command(core: Core, count: int, as_json: bool) -> None:
    """Show the last lines of the worker's log. It holds ids, counts and errors, never conversation."""
    lines = last_lines(core.folder, count)
    if as_json:
        output.print_json(lines)
        return
    for line in lines:
        output.say(line, _style_of(line))
    if not lines:
        output.remark("The log is empty.")


def _style_of(line: str) -> str:
    if " ERROR " in line:
        return "red"
    if " WARNING " in line:
        return "yellow"
    return ""
