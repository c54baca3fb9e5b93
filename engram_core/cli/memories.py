"""`list` and `forget`."""

from typing import Any, get_args

import click

from engram_core import moments, paths
from engram_core.brief import draft
from engram_core.brief.publish import publish_everywhere
from engram_core.cli import output
from engram_core.cli.control import withdraw
from engram_core.cli.options import chosen_project, json_option, scope_options, whole_store_options
from engram_core.errors import EngramError
from engram_core.model import Memory, MemoryKind
from engram_core.store import database, forgetting, memories, projects, sessions, sightings
from engram_core.store.database import Connection, transaction

_SHORTEST_ID = 4  # forgetting cannot be undone, so a stray character must not match


def describe(memory: Memory, project_names: dict[str, str]) -> dict[str, Any]:
    plain = ("id", "kind", "scope", "topic", "text", "quote", "origin", "session", "tags", "files", "state")
    return {
        **{name: getattr(memory, name) for name in plain},
        "project": project_names.get(memory.project),
        "time": moments.iso_time(memory.time),
        "superseded_by": memory.superseded_by or None,
    }


@click.command("list", short_help="List what Engram remembers.")
@click.option("--kind", type=click.Choice(get_args(MemoryKind)), help="Only this kind.")
@click.option("--history", is_flag=True, help="Also those that were replaced or retracted.")
@scope_options
@json_option
def list_memories(
    kind: str | None, history: bool, folder: str | None, all_projects: bool, as_json: bool
) -> None:
    """List this project's active memories and the global ones: preferences first, then the newest.

    With --json each also has the quote that supports it.
    """
    db = database.connect()
    visible = memories.visible(db, chosen_project(db, folder, all_projects), history)
    found, names = [memory for memory in visible if kind in (None, memory.kind)], projects.names(db)
    if as_json:
        output.print_json([describe(memory, names) for memory in found])
    elif found:
        output.table(["ID", "KIND", "SCOPE", "TEXT"], (_row(memory, names) for memory in found))
    else:
        output.note("No memories here yet. They come from the digest at the end of a session.")


def _row(memory: Memory, names: dict[str, str]) -> list[str]:
    state = "" if memory.state == "active" else f" ({memory.state})"
    return [memory.id, memory.kind, names.get(memory.project, "global"), memory.text + state]


@click.command(short_help="Erase a memory everywhere, at once.")
@click.argument("memory_id", metavar="ID")
@json_option
@whole_store_options
def forget(memory_id: str, as_json: bool) -> None:
    """Erase a memory from the brief, the wiki, the database and its history. This cannot be undone.

    The same evidence will not bring it back; saying it again in a later session will. The first four
    characters of an ID from `engram list` are enough.
    """
    db = database.connect()
    with transaction(db):
        memory = _find(db, memory_id.strip().lower())
        touched = forgetting.erase(db, memory)
        for session in touched:
            draft.refresh(db, session)
        for project in {sessions.get(db, session).project for session in touched}:
            sightings.reset(db, project)  # patterns may quote what was erased
        publish_everywhere(db)
    database.delete_backups()
    withdraw(db)
    if not database.empty_wal(db, wait_ms=5000):
        output.note("Another program is reading the database; the last trace goes when the worker next runs.")
    if as_json:
        output.print_json({"id": memory.id, "forgotten": True})
    else:
        output.say(f"Forgot {memory.id}: {memory.text}")


def _find(db: Connection, prefix: str) -> Memory:
    matches = [
        m
        for i in memories.ids_starting_with(db, prefix, 2)
        if len(prefix) >= _SHORTEST_ID and (m := memories.get(db, i))
    ]
    if not matches:
        raise EngramError(f"no memory has the id {prefix}; `{paths.command()} list` shows the ids")
    if len(matches) > 1:
        raise EngramError(f"more than one memory's id starts with {prefix}; give more of the id")
    return matches[0]
