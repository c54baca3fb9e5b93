"""`engram unpin`."""

import click

from engram_core.app import memories
from engram_core.app.core import Core
from engram_core.cli.memory_output import report
from engram_core.cli.options import by_id_options, id_argument, json_option


@click.command("unpin", short_help="Undo `pin`.")
@id_argument
@by_id_options
@json_option
@click.pass_obj
def command(core: Core, typed_id: str, as_json: bool) -> None:
    """Make a pinned memory an ordinary one again."""
    report("Unpinned", memories.set_pinned(core, typed_id, False), as_json)
