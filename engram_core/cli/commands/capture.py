"""`engram capture`."""

import click

from engram_core import limits
from engram_core.app import reducers, scope
from engram_core.app.core import Core
from engram_core.app.reducers import BUILT_IN, Captured, Conclusion
from engram_core.cli import output
from engram_core.cli.options import json_option, project_option
from engram_core.cli.text_input import TextCommand, text_from
from engram_core.model.policy import THE_USER
from engram_core.views.as_json import fields_of
from engram_core.views.captured import what_happened, what_it_does


class _Reducers(click.Group):
    """Takes any other name for the reducer of another package, which is looked for only when it is run."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name.startswith("-"):
            return None
        return super().get_command(ctx, cmd_name) or _command_for(cmd_name)


@click.group(
    "capture",
    cls=_Reducers,
    invoke_without_command=True,
    subcommand_metavar="REDUCER [ARGS]...",
    short_help="Save a diff, a repository's stack, or work that is not code.",
)
@click.option("--list", "is_listing", is_flag=True, help="List the reducers, with those of other packages.")
@project_option
@json_option
@click.pass_context
def command(context: click.Context, is_listing: bool, project: str | None, as_json: bool) -> None:
    """Have a reducer make one short memory of something larger. The built-in ones call no model.

    Repeating a capture replaces its earlier memory, unless you have edited that.
    """
    if context.invoked_subcommand and is_listing:
        raise click.UsageError("Give --list or a reducer, not both.")
    if context.invoked_subcommand:  # the options may also stand before the reducer's name
        context.default_map = {context.invoked_subcommand: {"project": project, "as_json": as_json}}
        return
    listed = reducers.list_reducers(context.obj)
    if as_json:
        output.print_json(listed)
    else:
        rows = [(reducer.name, reducer.package, what_it_does(reducer)) for reducer in listed]
        output.table(["REDUCER", "PACKAGE", "SAVES"], rows)


@command.command(short_help=BUILT_IN["diff"])
@click.argument("typed_range", metavar="[RANGE]", default="")
@project_option
@json_option
@click.pass_obj
def diff(core: Core, typed_range: str, project: str | None, as_json: bool) -> None:
    """Save which files and functions have changed, but none of their lines.

    Without a RANGE: all that is staged, unstaged or untracked. A..B: the commits that B has and A lacks.
    A alone: all since A, committed or not. A^!: that one commit.
    """
    _report(reducers.capture(core, THE_USER, scope.place_of(core, project), "diff", typed_range), as_json)


@command.command(short_help=BUILT_IN["scan"])
@project_option
@json_option
@click.pass_obj
def scan(core: Core, project: str | None, as_json: bool) -> None:
    """Save the project's stack, layout and checks, from its manifests, task runners and CI. None is run."""
    _report(reducers.capture(core, THE_USER, scope.place_of(core, project), "scan"), as_json)


@command.command(cls=TextCommand, short_help=BUILT_IN["content"])
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--outcome", default="", help="What came of it.")
@click.option("--next", "next_steps", multiple=True, help="A next step. Repeatable.")
@project_option
@json_option
@click.pass_obj
def content(
    core: Core,
    words: tuple[str, ...],
    outcome: str,
    next_steps: tuple[str, ...],
    project: str | None,
    as_json: bool,
) -> None:
    """Save work such as research or a post. Give - as TEXT to read stdin.

    The title is the first line of TEXT, or its front matter's, and the rest are notes. It replaces content
    of the same title.
    """
    text = text_from(words, limits.REDUCTION)
    place = scope.place_of(core, project)
    conclusion = Conclusion(outcome, next_steps)
    _report(reducers.capture(core, THE_USER, place, "content", text, conclusion), as_json)


def _command_for(name: str) -> click.Command:
    @click.command(name, cls=TextCommand)
    @click.argument("words", metavar="[TEXT]", nargs=-1)
    @project_option
    @json_option
    @click.pass_obj
    def run(core: Core, words: tuple[str, ...], project: str | None, as_json: bool) -> None:
        """Run another package's reducer. Give - as TEXT to read stdin. `engram capture --list` has them."""
        text = text_from(words, limits.MEMORY)
        _report(reducers.capture(core, THE_USER, scope.place_of(core, project), name, text), as_json)

    return run


def _report(captured: Captured, as_json: bool) -> None:
    if not as_json:
        output.paragraph(captured.memory.text)
        output.say(what_happened(captured), "dim")
        return
    as_add_prints = {"duplicate": captured.is_duplicate, "similar": [], "replaced": captured.replaced}
    output.print_json({**fields_of(captured.memory), **as_add_prints, "kept": captured.kept})
