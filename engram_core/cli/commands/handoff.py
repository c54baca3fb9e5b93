"""`engram handoff`."""

import click

from engram_core import limits
from engram_core.app import handoffs, scope
from engram_core.app.core import Core
from engram_core.cli import output
from engram_core.cli.options import json_option, project_option
from engram_core.cli.text_input import TextCommand, text_from
from engram_core.model.policy import THE_USER
from engram_core.text.strings import clip

_ROOM_IN_A_BRIEF = 300


@click.command("handoff", cls=TextCommand, short_help="Say where the next session should start.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@project_option
@json_option
@click.pass_obj
def command(core: Core, words: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Set the resume point that the next brief leads with. Give - as TEXT to read stdin.

    It stands for 7 days, until a later session on this branch has done real work, or until you set another.
    """
    text = text_from(words, limits.HANDOFF)
    handoff = handoffs.set_handoff(core, THE_USER, scope.place_of(core, project), text)
    if as_json:
        output.print_json(handoff)
    else:
        output.say(f"The next brief leads with this ({handoff.id}): {clip(handoff.text, _ROOM_IN_A_BRIEF)}")
    if len(handoff.text) > _ROOM_IN_A_BRIEF:
        show = f"{core.command} show {handoff.id}"
        output.remark(f"A brief has room for about {_ROOM_IN_A_BRIEF} characters; `{show}` has all.")
