"""`engram demo`: tells what happens to a sample session, step by step."""

import click

from engram_core.app.core import Core
from engram_core.app.demo import open_demo
from engram_core.cli import output
from engram_core.cli.options import json_option

_LIVE = "This makes one real model call."
_REPLAYED = "No model is called: the digest is a recorded reply, replayed. --live makes the real call."


class _Narrator:
    """Prints the demo as it goes, unless JSON was asked for."""

    def __init__(self, silent: bool) -> None:
        self._silent = silent

    def announce(self, text: str) -> None:
        if not self._silent:
            output.say(text, "yellow")

    def heading(self, text: str) -> None:
        if not self._silent:
            output.say()
            output.say(text, "bold")

    def show(self, text: str) -> None:
        if not self._silent:
            for line in text.split("\n"):
                output.say(line, label="  ")


@click.command("demo", short_help="See the whole loop on a sample session.")
@click.option("--live", is_flag=True, help="Make one real model call, with your own settings and login.")
@json_option
@click.pass_obj
def command(core: Core, live: bool, as_json: bool) -> None:
    """Take a sample session through the real hooks, worker and brief, then show patterns and a hint.

    Runs in a scratch folder. Needs no account and calls no model: a recorded reply is replayed.
    """
    narrator = _Narrator(silent=as_json)
    narrator.announce(_LIVE if live else _REPLAYED)
    with open_demo(core, live) as demo:
        narrator.heading("1. You work with Claude Code. The hooks record ids and times, never text.")
        for prompt in demo.work_through_session():
            narrator.show(f"> {prompt}")

        narrator.heading("2. You quit. The worker redacts the transcript and digests it in one call.")
        memories = demo.end_session()
        for memory in memories:
            narrator.show(f'{memory.kind} ({memory.scope}): {memory.text} ← "{memory.quote}"')

        brief = demo.start_next_session()
        narrator.heading(f"3. The next session starts with this ({len(brief)} characters):")
        narrator.show(brief)

        narrator.heading("4. Made-up earlier sessions are imported. With no model, they give these patterns:")
        patterns = demo.find_patterns()
        narrator.show("\n".join(patterns))

        narrator.heading("5. The error comes back, and a hook tells Claude what worked before:")
        hint = demo.repeat_error()
        narrator.show(hint)

    if as_json:
        output.print_json(
            {
                "live": live,
                "replayed": not live,
                "context": brief,
                "memories": memories,
                "patterns": patterns,
                "hint": hint,
            }
        )
