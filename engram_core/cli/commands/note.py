"""`engram note`."""

import click

from engram_core import limits
from engram_core.app.core import Core
from engram_core.app.scope import place_of
from engram_core.app.sync.notes import leave_note
from engram_core.cli import output
from engram_core.cli.options import json_option, project_option
from engram_core.cli.text_input import TextCommand, text_from


@click.command("note", cls=TextCommand, short_help="Leave a message for your other devices, or your team.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--team", "for_team", is_flag=True, help="For this project's teammates.")
@project_option
@json_option
@click.pass_obj
def command(core: Core, words: tuple[str, ...], for_team: bool, project: str | None, as_json: bool) -> None:
    """Each of your other devices, or each teammate, sees TEXT once at its next start within 14 days."""
    text = text_from(words, limits.NOTE)
    team_of = place_of(core, project) if for_team else None
    note = leave_note(core, text, team_of)
    if as_json:
        output.print_json(note)
    else:
        output.say(f"It goes with the next sync: {note.text}")
