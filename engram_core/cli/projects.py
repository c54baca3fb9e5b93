"""`projects` and `stats`."""

import os
import time

import click

from engram_core import limits, project
from engram_core.app import apply
from engram_core.cli import output
from engram_core.cli.old_options import by_id_options, chosen_project, json_option, scope_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories.merge import merge_pending
from engram_core.model.memory import USER
from engram_core.store import database, identity, spool, totals
from engram_core.store import projects as stored
from engram_core.store.connection import Connection
from engram_core.text import moments
from engram_core.text.strings import ago, one_line, storable


@click.group(invoke_without_command=True, short_help="List, rename or merge projects.")
@by_id_options
@json_option
@click.pass_context
def projects(context: click.Context, as_json: bool) -> None:
    """List the projects, or change one. A PROJECT is its name, its folder or the start of its id."""
    if context.invoked_subcommand is None:
        context.invoke(list_projects, as_json=as_json)


@projects.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List every project, the most recently active first."""
    db = database.connect(users_folder())
    names, active, hidden = stored.names(db), stored.last_active(db), stored.hidden(db)
    (sessions, memories), roots = totals.by_project(db), stored.roots(db)
    order = sorted(roots, key=lambda each: -active.get(each, 0))
    if as_json:
        output.print_json(
            [
                {
                    "id": each,
                    "name": names[each],
                    "folder": roots[each],
                    "sessions": sessions.get(each, 0),
                    "memories": memories.get(each, 0),
                    "last_active": moments.iso_time(active.get(each)),
                    "excluded": each in hidden,
                }
                for each in order
            ]
        )
    elif order:
        when = {each: ago(time.time() - last) for each, last in active.items()} | dict.fromkeys(
            hidden, "excluded"
        )
        rows = (
            [e[:8], names[e], sessions.get(e, 0), memories.get(e, 0), when.get(e, ""), roots[e]]
            for e in order
        )
        output.table(["ID", "NAME", "SESSIONS", "MEMORIES", "ACTIVE", "FOLDER"], rows)
    else:
        output.remark("No projects yet. The first session in a folder makes one.")


def _named(db: Connection, typed: str) -> str:
    names, roots, path = stored.names(db), stored.roots(db), os.path.realpath(os.path.expanduser(typed))
    found = (
        [each for each, name in names.items() if name.casefold() == typed.casefold()]
        or [each for each in names if len(typed) >= 4 and each.startswith(typed)]
        or [each for each, root in roots.items() if root in (typed, path)]
    )
    if not found and os.path.isdir(path) and identity.is_known(db, project.locate(path)):
        found = [identity.find(db, project.locate(path))]
    if len(found) != 1:
        problem = f"{len(found)} projects are called" if found else "there is no project"
        raise EngramError(f"{problem} {typed}; give an id from `{users_folder().command()} projects`")
    return found[0]


@projects.command()
@click.argument("which", metavar="PROJECT")
@click.argument("name")
@json_option
def rename(which: str, name: str, as_json: bool) -> None:
    """Give a project the name that briefs and lists show. Its wiki pages keep their paths."""
    db, name = database.connect(users_folder()), one_line(storable(name))
    limits.check("the name", name, limits.LABEL)
    if not name:
        raise EngramError("the name is empty; give one")
    with apply.changing(db, "rename", USER) as redact:
        stored.rename(db, chosen := _named(db, which), name := redact(name))
    output.print_json({"id": chosen, "name": name}) if as_json else output.say(f"Renamed {which} to {name}.")


@projects.command()
@click.argument("old", metavar="FROM")
@click.argument("new", metavar="INTO")
@json_option
def merge(old: str, new: str, as_json: bool) -> None:
    """Move all of one project into another. From then on, both folders are one project.

    This cannot be undone.
    """
    db = database.connect(users_folder())
    spool.drain(db)
    with apply.changing(db, "merge", USER):
        source, target, names = _named(db, old), _named(db, new), stored.names(db)
        if source == target:
            raise EngramError(
                f"{old} and {new} are one project already; `{users_folder().command()} projects` lists all"
            )
        if stored.hidden(db) & {source, target}:
            raise EngramError(
                f"one of them is excluded; run `{users_folder().command()} include` in its folder first"
            )
        stored.ask_merge(db, source, target)
        merge_pending(db)
    if as_json:
        output.print_json({"merged": source, "id": target, "name": names[target]})
    else:
        output.say(f"Merged {names[source]} into {names[target]}.")


@click.command(short_help="Count what is stored.")
@scope_options
@json_option
def stats(folder: str | None, all_projects: bool, as_json: bool) -> None:
    """Count this project's memories (with the global ones), sessions, patterns and model calls."""
    db = database.connect(users_folder())
    counts = totals.of_scope(db, chosen_project(db, folder, all_projects))
    counts["database_bytes"] = totals.database_bytes(db)
    if as_json:
        output.print_json(counts)
        return

    def listed(part: str) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in counts[part].items() if name != "active")

    output.fields(
        [
            ("memories", f"{counts['memories']:,} active, {counts['pinned']:,} pinned"),
            ("by kind", listed("kinds")),
            ("by origin", listed("origins")),
            ("history", listed("states")),
            *(
                (name.replace("_", " "), f"{counts[name]:,}")
                for name in ("sessions", "prompts", "handoffs", "patterns", "kept_turns")
            ),
            (
                "model calls",
                f"{counts['calls']:,}; {counts['input_tokens']:,} tokens in, {counts['output_tokens']:,} out",
            ),
            ("database", f"{counts['database_bytes'] / 1e6:.1f} MB, for all projects"),
        ]
    )
