"""Switching Engram off: `exclude` and `include` for one project, `uninstall` for good."""

import os
import shlex

import click

from engram_core.app.apply import withdraw
from engram_core.app.core import Core
from engram_core.app.install import uninstall as uninstall_steps
from engram_core.brief.publish import publish_everywhere
from engram_core.cli import output
from engram_core.cli.old_options import json_option, place_of, project_option
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.model.plain import Place
from engram_core.store import database, identity, inbox, projects, spool
from engram_core.store.database import transaction


@click.command(short_help="Switch Engram off for a project.")
@click.argument("path", required=False)
@project_option
@json_option
def exclude(path: str | None, folder: str | None, as_json: bool) -> None:
    """Capture and inject nothing in this project (or the one at PATH) and the folders under it.

    Excluding your home folder covers only the sessions that run in it directly.

    Its queued work is dropped, and sessions that run while it is excluded are never read, even later.
    What is already stored stays; `engram forget` erases a memory.
    """
    place = _switch(path or folder, excluded=True)
    if as_json:
        output.print_json({"project": place["name"], "folder": place["root"], "excluded": True})
    else:
        output.say(f"Excluded {place['root']}. `{include_command(place['root'])}` undoes this.")
    if place["root"] == os.path.realpath(os.path.expanduser("~")):
        output.remark(
            f"Projects under your home folder stay on; `{users_folder().command()} config set off true` stops all."
        )


@click.command(short_help="Switch Engram back on for a project.")
@click.argument("path", required=False)
@project_option
@json_option
def include(path: str | None, folder: str | None, as_json: bool) -> None:
    """Undo `engram exclude` for this project (or the one at PATH), from its next session on."""
    place = _switch(path or folder, excluded=False)
    if as_json:
        output.print_json({"project": place["name"], "folder": place["root"], "excluded": False})
    else:
        output.say(f"Included {place['root']}, from its next session on.")


def include_command(folder: str) -> str:
    return f"{users_folder().command()} include {shlex.quote(folder)}"


def _switch(folder: str | None, excluded: bool) -> Place:
    db = database.connect(users_folder())
    spool.drain(db)  # events that wait there belong to the time before the switch
    place = place_of(db, folder)
    with transaction(db):
        project = projects.set_excluded(db, place, excluded)
        if not excluded and (parent := identity.excluded_by(db, place)):
            raise EngramError(
                f"{place['root']} is inside the excluded {parent}; run `{include_command(parent)}`"
            )
        publish_everywhere(db, project)
        inbox.note_exclusion(users_folder(), project, place if excluded else None)
    for warning in withdraw(db):
        output.remark(warning)
    return place


@click.command(short_help="Remove the plugin, the command and what setup added.")
@click.option("--purge", is_flag=True, help="Also delete the database, settings, log, caches and wiki pages.")
@json_option
def uninstall(purge: bool, as_json: bool) -> None:
    """Stop the worker and undo all that Engram installed. Your data stays unless you give --purge."""
    # Only what is imported already may run from here on: the environment is deleted under us.
    steps: list[str] = []
    uninstall_steps(Core.open(users_folder()), purge, steps.append)
    if as_json:
        output.print_json({"steps": list(steps), "purged": purge})
    else:
        for step in steps:
            click.echo(step)
