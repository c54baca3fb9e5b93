"""`engram watch`: follows the wiki and the agents' transcripts until it is stopped."""

from dataclasses import dataclass

import click

from engram_core.app import watch
from engram_core.app.core import Core
from engram_core.cli import options, output


@dataclass(frozen=True)
class _Line:
    event: str
    text: str


@click.command("watch", short_help="Follow wiki edits, and agents that run no hooks.")
@options.json_option
@click.pass_obj
def command(core: Core, as_json: bool) -> None:
    """Until Ctrl-C, apply each edit in the wiki at once, and capture sessions from their transcripts.

    Use it for an agent whose hooks are missing or not trusted. Such a session gets a draft as it goes, and
    counts as ended after 30 idle minutes. --json prints one object on each line.
    """
    try:
        for update in watch.watch(core):
            line = _line_for(update)
            if as_json:
                output.print_json_line(line)
            else:
                output.say(line.text)
    except KeyboardInterrupt:
        return  # the usual way to stop, so the exit code is 0


def _line_for(update: watch.Update) -> _Line:
    match update:
        case watch.Started(wiki_root):
            return _Line("watching", f"Watching {wiki_root} and the agents' transcripts. Ctrl-C stops.")
        case watch.EditApplied(description):
            return _Line("applied", description)
        case watch.PageProblem(description):
            return _Line("problem", description)
        case watch.Following(agent_label, folder):
            return _Line("following", f"Following {agent_label} in {folder}.")
