"""SHIM: for the commands that have yet to move to cli/commands."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from engram_core import project
from engram_core.capture.excerpts import stored_path
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.model.plain import Place
from engram_core.store import database, handoffs, identity, memories
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, one_line

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
project_option = click.option(
    "--project", "folder", metavar="PATH", help="Act on this folder's project, not the current one."
)


def scope_options(command: F) -> F:
    everywhere = click.option("--all-projects", is_flag=True, help="Act on every project.")
    return project_option(everywhere(command))


def by_id_options(command: F) -> F:
    """An id needs no scope, but a script may pass the same one to every command."""
    one = click.option("--project", hidden=True, expose_value=False)
    return one(click.option("--all-projects", is_flag=True, hidden=True, expose_value=False)(command))


def whole_store_options(command: F) -> F:
    """A script may pass the same scope to every command."""

    def note(context: click.Context, _: click.Parameter, folder: str | None) -> None:
        if folder:
            click.echo(f"engram: {context.info_name} covers every project", err=True)

    one = click.option("--project", hidden=True, expose_value=False, callback=note)
    everywhere = click.option("--all-projects", is_flag=True, hidden=True, expose_value=False)
    return one(everywhere(command))


def place_of(db: Connection, folder: str | None) -> Place:
    """A folder that is gone still names the project that was recorded there."""
    path = os.path.abspath(os.path.expanduser(folder or "."))
    place = project.locate(path)
    if not os.path.isdir(path) and (os.path.exists(path) or not identity.is_known(db, place)):
        raise EngramError(f"{path} is not a folder; give the folder of a project")
    return place


def as_stored(typed: str, root: str) -> str:
    """A path that says where it starts, from the project's root instead. Anything else stays as it is."""
    if not (os.path.isabs(typed) or typed.replace(os.sep, "/").startswith(("./", "../", "~/"))):
        return typed
    return stored_path(os.path.realpath(os.path.expanduser(typed)), root)


def chosen_project(db: Connection, folder: str | None, all_projects: bool) -> str | None:
    """None stands for all."""
    if folder and all_projects:
        raise click.UsageError("Give --project or --all-projects, not both.", click.get_current_context())
    return None if all_projects else identity.find(db, place_of(db, folder))


class TextCommand(click.Command):
    """For a command that takes prose: "--force is banned" and "->" are text, not flags."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {flag for parameter in self.get_params(ctx) for flag in parameter.opts}

        def is_text(argument: str) -> bool:
            looks_like_a_flag = re.fullmatch(r"--?|--?[a-zA-Z][\w-]*(?:=.*)?", argument)
            return (
                argument.startswith("-") and not looks_like_a_flag and argument.partition("=")[0] not in flags
            )

        try:
            return super().parse_args(ctx, [" " * is_text(argument) + argument for argument in args])
        except click.NoSuchOption as error:
            raise click.UsageError(
                f"{error.format_message()} If it is text, put -- before it.", ctx
            ) from None


def text_from(words: Sequence[str], most: int) -> str:
    """A lone - reads stdin, though no further than it takes to see that there is too much."""
    if list(words) == ["-"]:
        return sys.stdin.read(most + 1).removeprefix("\ufeff")
    return " ".join(words).strip()


def complete_id(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    db = database.connect(users_folder())
    here = identity.find(db, place_of(db, None))
    found = (
        memories.ids_starting_with(db, typed, 50)
        if typed
        else [m.id for m in memories.visible(db, here, limit=50)]
    )
    known = filter(None, (memories.get(db, each) or handoffs.get(db, each) for each in found))
    return [CompletionItem(each.id, help=clip(one_line(each.text[:200]), 60)) for each in known]


id_argument = click.argument("typed_id", metavar="ID", shell_complete=complete_id)
