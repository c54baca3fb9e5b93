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
        output.remark(_about_the_team(core, superseded.old_id, successor.id))
    report(f"Replaced {superseded.old_id} by", successor, as_json, replaced=[superseded.old_id])


def _about_the_team(core: Core, old_id: str, successor_id: str) -> str:
    from engram_core.app.sync import sharing  # slow to import, and seldom needed

    succession = sharing.succession(core, old_id, successor_id)
    if succession.is_old_with_other_team:
        return "A team that you have left keeps its copy until a machine of yours syncs with it."
    if succession.is_successor_shared:
        return "The team's copy goes too, and the team gets the new one."
    return f"The team's copy goes too; `{core.command} share {successor_id}` shares the new one."
