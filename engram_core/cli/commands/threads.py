"""`engram threads`."""

import time

import click

from engram_core import limits
from engram_core.app import scope, threads
from engram_core.app.core import Core
from engram_core.app.threads import ThreadInfo
from engram_core.cli import output
from engram_core.cli.options import by_id_options, json_option, project_option
from engram_core.cli.text_input import TextCommand, text_from
from engram_core.text.strings import ago


@click.group("threads", invoke_without_command=True, short_help="List, add or close unfinished work.")
@click.option("--all", "with_ended", is_flag=True, help="Also the quiet and the closed ones.")
@project_option
@json_option
@click.pass_context
def command(context: click.Context, with_ended: bool, project: str | None, as_json: bool) -> None:
    """List this project's unfinished work, which the brief names under `also open:`.

    A thread ends when a digest sees it done, when you close it, or when its branch is merged. After 30 days
    untouched it goes quiet.
    """
    if context.invoked_subcommand:
        return
    core: Core = context.obj
    found = threads.list_threads(core, scope.place_of(core, project), with_ended)
    if as_json:
        output.print_json(found)
    elif found:
        output.table(["ID", "STATE", "TOUCHED", "BRANCH", "TEXT"], [_row(thread) for thread in found])
    else:
        output.remark(f"Nothing is open. `{core.command} threads add TEXT` notes something for later.")


def _row(thread: ThreadInfo) -> list[object]:
    touched = ago(time.time() - thread.time.timestamp()) if thread.time else ""
    return [thread.id, thread.state, touched, thread.branch, thread.text]


@command.command(cls=TextCommand)
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@project_option
@json_option
@click.pass_obj
def add(core: Core, words: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Note unfinished work on this branch. Give - as TEXT to read stdin."""
    text = text_from(words, limits.THREAD)
    _report("Open", threads.add(core, scope.place_of(core, project), text), as_json)


@command.command()
@click.argument("typed_id", metavar="ID")
@by_id_options
@json_option
@click.pass_obj
def close(core: Core, typed_id: str, as_json: bool) -> None:
    """End a thread. `engram undo` opens it again."""
    _report("Closed", threads.close(core, typed_id), as_json)


def _report(verb: str, thread: ThreadInfo, as_json: bool) -> None:
    if as_json:
        output.print_json(thread)
    else:
        output.say(f"{verb} ({thread.id}): {thread.text}")
