"""`engram statusline`. Without options, `quick` answers it before click is imported."""

import click

from engram_core.app.core import Core
from engram_core.cli import output, status_bar
from engram_core.cli.options import json_option, project_option


@click.command("statusline", short_help="Print one line for Claude Code's status bar.")
@project_option
@json_option
@click.pass_obj
def command(core: Core, project: str | None, as_json: bool) -> None:
    """Print the number of memories and the prompts until the next digest, or that something is wrong.

    In Claude Code's settings.json: "statusLine": {"type": "command", "command": "engram statusline"}
    """
    status = status_bar.status_for_stdin(core, project)
    line = status_bar.line_for(core, status)
    if not as_json:
        click.echo(line)
        return
    output.print_json(
        {
            "line": line,
            "state": status.state,
            "memories": status.memories,
            "prompts_to_digest": status.prompts_to_digest,
        }
    )
