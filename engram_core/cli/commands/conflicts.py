"""`engram conflicts`."""

import click

from engram_core.app.core import Core
from engram_core.app.sync import conflicts
from engram_core.app.sync.conflicts import ConflictList, ListedConflict, ListedSide, Verdict
from engram_core.cli import output
from engram_core.cli.options import by_id_options, json_option, place_or_all, scope_options
from engram_core.model.memory import USER
from engram_core.text.strings import clip

_HEADINGS = {"edit": "two edits of one memory", "contradiction": "two memories that may contradict"}
_LONGEST_SHOWN = 400


@click.group(
    "conflicts", invoke_without_command=True, short_help="Decide between what two devices or teammates wrote."
)
@scope_options
@json_option
@click.pass_obj
def command(core: Core, project: str | None, all_projects: bool, as_json: bool) -> None:
    """List texts that were changed in two places at once, and memories that look contradictory."""
    if click.get_current_context().invoked_subcommand:
        return
    found = conflicts.list_conflicts(core, place_or_all(core, project, all_projects))
    _print_list(core, found, as_json)


@command.command()
@click.option(
    "--judge", is_flag=True, help="Also ask the model about 20 pairs, in one call. It only proposes."
)
@scope_options
@json_option
@click.pass_obj
def scan(core: Core, judge: bool, project: str | None, all_projects: bool, as_json: bool) -> None:
    """Look for contradictions among the 1,000 newest memories from elsewhere."""
    found = conflicts.scan(core, place_or_all(core, project, all_projects), ask_the_model=judge)
    _print_list(core, found, as_json)


@command.command()
@click.argument("typed_id", metavar="ID")
@click.argument("verdict", type=click.Choice(["first", "second", "both"]))
@by_id_options
@json_option
@click.pass_obj
def keep(core: Core, typed_id: str, verdict: Verdict, as_json: bool) -> None:
    """Keep one side, or both. The other stays as history, and `engram undo` takes the verdict back."""
    decided = conflicts.keep(core, typed_id, verdict)
    if as_json:
        output.print_json(decided)
    else:
        output.say(f"Kept {decided.kept}.")


def _print_list(core: Core, found: ConflictList, as_json: bool) -> None:
    if as_json:
        output.print_json(found.conflicts)
        return
    for conflict in found.conflicts:
        _print_conflict(conflict)
    if found.conflicts:
        output.remark(f"`{core.command} conflicts keep ID first|second|both` decides.")
    elif found.elsewhere:
        output.remark("No conflicts here; --all-projects shows others.")
    else:
        output.remark("No conflicts.")


def _print_conflict(conflict: ListedConflict) -> None:
    output.say(_HEADINGS[conflict.kind], "bold cyan", f"{conflict.id}  ")
    _print_row("first", _described(conflict.first), "bold")
    _print_row("second", _described(conflict.second), "bold")
    if conflict.team:
        verdict = f"{conflict.team.by} kept {conflict.team.kept}"
        _print_row("team", f"{verdict}; your own memory stays until you decide", "dim")
    if conflict.proposal:
        _print_row("model", f"keep {conflict.proposal}: {conflict.reason}", "dim")


def _print_row(label: str, text: str, style: str) -> None:
    output.say(text, style, f"  {label:<8}")


def _described(side: ListedSide) -> str:
    whose = side.device if side.author == USER else side.author
    return f"{clip(side.text, _LONGEST_SHOWN)} ({whose})"
