"""Options that several commands share."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from engram_core import project
from engram_core.errors import EngramError
from engram_core.shapes import Place
from engram_core.store import identity
from engram_core.store.database import Connection

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
project_option = click.option(
    "--project", "folder", metavar="PATH", help="Act on this folder's project, not the current one."
)


def scope_options(command: F) -> F:
    everywhere = click.option("--all-projects", is_flag=True, help="Act on every project.")
    return project_option(everywhere(command))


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


def chosen_project(db: Connection, folder: str | None, all_projects: bool) -> str | None:
    """None stands for all."""
    if folder and all_projects:
        raise click.UsageError("Give --project or --all-projects, not both.", click.get_current_context())
    return None if all_projects else identity.find(db, place_of(db, folder))
