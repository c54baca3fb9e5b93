"""`engram requests`."""

import click

from engram_core.app import requests, scope
from engram_core.app.core import Core
from engram_core.app.requests import RequestInfo
from engram_core.cli import output
from engram_core.cli.options import by_id_options, json_option, project_option


@click.group("requests", invoke_without_command=True, short_help="List or drop what you keep asking for.")
@project_option
@json_option
@click.pass_context
def command(context: click.Context, project: str | None, as_json: bool) -> None:
    """List what you have asked for about how to work. Once two sessions have, it is in the brief."""
    if context.invoked_subcommand:
        return
    core: Core = context.obj
    found = requests.list_requests(core, scope.place_of(core, project))
    if as_json:
        output.print_json(found)
    elif found:
        output.table(["ID", "STATE", "SESSIONS", "TEXT", "YOUR WORDS"], [_row(request) for request in found])
    else:
        output.remark("No digest has noticed a request about how to work yet.")


def _row(request: RequestInfo) -> list[object]:
    return [request.id, request.state, request.sessions, request.text, request.quote]


@command.command()
@click.argument("typed_id", metavar="ID")
@by_id_options
@json_option
@click.pass_obj
def drop(core: Core, typed_id: str, as_json: bool) -> None:
    """Keep a request out of the brief, however often you make it again."""
    dropped = requests.drop(core, typed_id)
    if as_json:
        output.print_json(dropped)
    else:
        output.say(f"Dropped ({dropped.id}): {dropped.text}")
