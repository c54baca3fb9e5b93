"""`engram pin`."""

import click

from engram_core.app import memories
from engram_core.app.core import Core
from engram_core.cli.memory_output import report
from engram_core.cli.options import by_id_options, id_argument, json_option


@click.command("pin", short_help="Keep a memory in every brief.")
@id_argument
@by_id_options
@json_option
@click.pass_obj
def command(core: Core, typed_id: str, as_json: bool) -> None:
    """Put a memory into the brief, room allowing. It does not age in search, and no agent can change it.

    A later preference of yours can still replace it, and the pin then passes to that one.
    """
    report("Pinned", memories.set_pinned(core, typed_id, True), as_json)
