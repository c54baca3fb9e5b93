"""`engram supersede`."""

import click

from engram_core import limits
from engram_core.app import memories
from engram_core.app.core import Core
from engram_core.cli import output
from engram_core.cli.memory_output import report
from engram_core.cli.options import by_id_options, complete_id, id_argument, json_option
from engram_core.cli.text_input import TextCommand, text_from
from engram_core.text.strings import is_hex


@click.command("supersede", cls=TextCommand, short_help="Replace a memory, keeping it as history.")
@id_argument
@click.argument("new", metavar="[NEW_ID|TEXT]", required=False, shell_complete=complete_id)
@click.option("--text", help="The text of a new memory; - reads it from stdin.")
@by_id_options
@json_option
@click.pass_obj
def command(core: Core, typed_id: str, new: str | None, text: str | None, as_json: bool) -> None:
    """Replace a memory by another, or by a new one with this text and the same kind, scope and labels."""
    if (new is None) == (text is None):
        raise click.UsageError("Give the id or the text of what replaces it.", click.get_current_context())
    if new and is_hex(new):
        superseded = memories.supersede(core, typed_id, new)
    else:
        new_text = text_from([text or new or ""], limits.MEMORY)
        superseded = memories.supersede_with_text(core, typed_id, new_text)
    successor = superseded.successor
    if superseded.was_shared:
        output.remark(f"The team's copy goes too; `{core.command} share {successor.id}` shares the new one.")
    report(f"Replaced {superseded.old_id} by", successor, as_json, replaced=[superseded.old_id])
