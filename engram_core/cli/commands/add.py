"""`engram add`."""

from typing import Literal, get_args

import click

from engram_core import limits
from engram_core.app import memories, scope
from engram_core.app.core import Core
from engram_core.app.memories import Added, Wording
from engram_core.cli import output
from engram_core.cli.memory_output import report
from engram_core.cli.options import json_option, label_options, project_option
from engram_core.cli.text_input import TextCommand, text_from
from engram_core.model.memory import MemoryKind
from engram_core.model.policy import THE_USER
from engram_core.text.strings import clip


@click.command("add", cls=TextCommand, short_help="Remember something.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--kind",
    type=click.Choice([*get_args(MemoryKind), "auto"]),
    help="auto: a preference if it reads like a rule, else a fact. [default: fact]",
)
@click.option("--global", "is_global", is_flag=True, help="For every project.")
@click.option(
    "--auto-scope",
    is_flag=True,
    help='For every project if TEXT starts with --global or says "in all projects".',
)
@label_options
@click.option("--pin", is_flag=True, help="Also pin it.")
@project_option
@json_option
@click.pass_obj
def command(
    core: Core,
    words: tuple[str, ...],
    kind: MemoryKind | Literal["auto"] | None,
    is_global: bool,
    auto_scope: bool,
    topic: str | None,
    tags: tuple[str, ...],
    files: tuple[str, ...],
    cues: tuple[str, ...],
    pin: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Add a memory to this project. Give - as TEXT to read stdin. Every new session is told a preference.

    Adding what is already known strengthens that memory. A near match is named, and both are kept.
    """
    text = text_from(words, limits.MEMORY)
    if auto_scope:
        text, says_global = memories.without_global_mark(text)
        is_global = is_global or says_global
    wording = Wording(text, None if kind == "auto" else kind, topic, tags, files, cues)
    if is_global:
        place = None
    elif auto_scope and not project:
        place = scope.place_of_session(core)
    else:
        place = scope.place_of(core, project)
    added = memories.add(core, THE_USER, place, wording, pin=pin, guess_kind=kind == "auto")
    report(
        "Already known; strengthened" if added.is_duplicate else "Added",
        added.memory,
        as_json,
        duplicate=added.is_duplicate,
        similar=[{"id": entry.id, "text": entry.text} for entry in added.similar],
        replaced=added.replaced,
    )
    if not as_json:
        _print_related(core, added)


def _print_related(core: Core, added: Added) -> None:
    for old_id in added.replaced:
        output.say(f"It replaces {old_id}, on the same topic.")
    for entry in added.similar:
        output.say(f"Similar to {entry.id}: {clip(entry.text, 200)}", "yellow")
        output.say(f"`{core.command} supersede {entry.id} {added.memory.id}` keeps only the new one.", "dim")
