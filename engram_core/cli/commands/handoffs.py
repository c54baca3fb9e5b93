"""`engram handoffs`."""

import click

from engram_core.app import handoffs
from engram_core.app.core import Core
from engram_core.app.results import HandoffInfo
from engram_core.cli import output
from engram_core.cli.options import json_option, place_or_all, scope_options
from engram_core.text import moments
from engram_core.text.strings import clip

_SHOWN_BY_DEFAULT = 20


@click.command("handoffs", short_help="List the handoffs.")
@click.option("-n", "most", type=click.IntRange(1, 10**9), help="How many. [default: 20; all with --json]")
@scope_options
@json_option
@click.pass_obj
def command(core: Core, most: int | None, project: str | None, all_projects: bool, as_json: bool) -> None:
    """List this project's handoffs, newest first: those of digests, and those that were set by hand."""
    if most is None and not as_json:
        most = _SHOWN_BY_DEFAULT
    found = handoffs.list_handoffs(core, place_or_all(core, project, all_projects), most)
    if as_json:
        output.print_json(found)
    elif found:
        headers = ["ID", "WHEN", "FROM", "PROJECT" if all_projects else "BRANCH", "TEXT"]
        output.table(headers, [_row(handoff, all_projects) for handoff in found])
    else:
        output.remark(
            f"No handoffs here yet. A digest writes one, and so does `{core.command} handoff TEXT`."
        )


def _row(handoff: HandoffInfo, with_project: bool) -> list[str]:
    day = moments.day(handoff.time.timestamp()) if handoff.time else ""
    where = handoff.project if with_project else handoff.branch
    return [handoff.id, day, handoff.origin, where or "", clip(handoff.text or handoff.status, 240)]
