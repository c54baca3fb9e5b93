"""`engram reflect`: the evidence from which /reflect proposes rules."""

from datetime import datetime

import click

from engram_core.app import scope
from engram_core.app.core import Core
from engram_core.app.reflect import Correction, Reflection, reflect
from engram_core.cli import options, output
from engram_core.text import moments

_MOST_GROUPS = 10
_MOST_QUOTES_PER_GROUP = 4
_MOST_OTHER_QUOTES = 40  # among which the model behind /reflect can still find some that say the same


@click.command("reflect", short_help="Show the evidence from which /reflect proposes rules.")
@options.project_option
@options.json_option
@click.pass_obj
def command(core: Core, project: str | None, as_json: bool) -> None:
    """List this project's repeated corrections and requests, and its standing preferences, with evidence.

    It changes nothing. In Claude Code, /reflect turns this into CLAUDE.md rules for you to accept.
    """
    reflection = reflect(core, scope.place_of(core, project))
    if as_json:
        output.print_json(reflection)
    elif reflection.repeated or reflection.preferences or reflection.other_corrections:
        _print_reflection(reflection)
    else:
        output.say("No corrections or preferences are on record for this project.")


def _print_reflection(reflection: Reflection) -> None:
    for group in reflection.repeated[:_MOST_GROUPS]:
        session_ids = {correction.session for correction in group}
        request = next((correction.request for correction in group if correction.request), "")
        if request:
            output.say(request, "bold", f"Repeated request, in {len(session_ids)} sessions: ")
        else:
            output.say(f"Repeated correction, in {len(session_ids)} sessions", "bold")
        _print_quotes(group[:_MOST_QUOTES_PER_GROUP])
    if reflection.preferences:
        output.say("Standing preferences", "bold")
        for memory in reflection.preferences:
            output.say(
                f"{memory.text} ({memory.scope}; “{memory.quote}”, {_day(memory.time)})", "dim", "  - "
            )
    if reflection.other_corrections:
        output.say("Other recent corrections", "bold")
        _print_quotes(reflection.other_corrections[:_MOST_OTHER_QUOTES])


def _print_quotes(corrections: list[Correction]) -> None:
    for correction in corrections:
        source = f"{_day(correction.time)}, session {correction.session[:8]}"
        output.say(f"“{correction.text}” ({source})", "dim", "  - ")


def _day(moment: datetime | None) -> str:
    return moments.day(moment.timestamp() if moment else 0)
