"""`engram timeline`."""

import click

from engram_core.app.core import Core
from engram_core.app.search import MOST_HITS
from engram_core.app.timeline import DEFAULT_REACH, timeline
from engram_core.cli import output
from engram_core.cli.entry_table import print_entries
from engram_core.cli.options import complete_id, json_option, place_or_all, scope_options
from engram_core.views.entries import entry_as_json


@click.command("timeline", short_help="Show what came before and after a memory or a time.")
@click.argument("anchor", metavar="[ID|WHEN]", nargs=-1, shell_complete=complete_id)
@click.option(
    "-n",
    "reach",
    type=click.IntRange(1, MOST_HITS),
    default=DEFAULT_REACH,
    show_default=True,
    help="How many on each side; without an ID or a time, twice as many of the latest.",
)
@scope_options
@json_option
@click.pass_obj
def command(
    core: Core, anchor: tuple[str, ...], reach: int, project: str | None, all_projects: bool, as_json: bool
) -> None:
    """List memories, handoffs and sessions in the order of time, around an ID or a time; else the latest.

    A time is a date, 2026-03-01T14:00, a phrase such as last tuesday, or an age such as 7d.
    """
    found = timeline(core, place_or_all(core, project, all_projects), " ".join(anchor), reach)
    if as_json:
        output.print_json(
            [{**entry_as_json(entry), "anchor": entry.id == found.anchor_id} for entry in found.entries]
        )
    elif found.entries:
        print_entries(found.entries, with_project=all_projects, with_clock=True, marked_id=found.anchor_id)
    else:
        output.remark("Nothing has happened here yet.")
