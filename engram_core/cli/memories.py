"""Listing and changing memories."""

import sys
from collections.abc import Callable
from typing import Any, get_args

import click

from engram_core import limits
from engram_core.app import apply
from engram_core.cli import output
from engram_core.cli.old_options import (
    F,
    TextCommand,
    by_id_options,
    chosen_project,
    complete_id,
    id_argument,
    json_option,
    place_of,
    project_option,
    scope_options,
    text_from,
)
from engram_core.data_folder import users_folder
from engram_core.memories import details, lookup, write
from engram_core.memories import undo as undoing
from engram_core.model.memory import USER, Memory, MemoryKind
from engram_core.store import database, memories, projects
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, counted

_KINDS = get_args(MemoryKind)


@click.command("list", short_help="List what Engram remembers.")
@click.option("--kind", type=click.Choice(_KINDS), help="Only this kind.")
@click.option("--history", is_flag=True, help="Also those that were replaced or retracted.")
@scope_options
@json_option
def list_memories(
    kind: str | None, history: bool, folder: str | None, all_projects: bool, as_json: bool
) -> None:
    """List this project's active memories and the global ones: preferences first, then the newest.

    With --json each also has the quote that supports it.
    """
    db = database.connect(users_folder())
    visible = memories.visible(db, chosen_project(db, folder, all_projects), history)
    found, names = [memory for memory in visible if kind in (None, memory.kind)], projects.names(db)
    if as_json:
        output.print_json([details.of_memory(memory, names) for memory in found])
    elif found:
        output.table(["ID", "KIND", "SCOPE", "FROM", "TEXT"], (_row(memory, names) for memory in found))
    else:
        output.remark(
            f"No memories here yet. They come from digests, and from `{users_folder().command()} add TEXT`."
        )


def _row(memory: Memory, names: dict[str, str]) -> list[str]:
    state = f" ({memory.state})" if memory.state != "active" else " (pinned)" * memory.pinned
    return [
        memory.id,
        memory.kind,
        names.get(memory.project, "global"),
        memory.origin,
        clip(memory.text, 600) + state,
    ]


def _label_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.option(
            "--file", "files", multiple=True, metavar="PATH", help="A file that it is about. Repeatable."
        ),
        click.option("--tag", "tags", multiple=True, help="Repeatable."),
        click.option("--topic", help="A preference replaces an older one of the same topic."),
    ]
    for option in options:
        command = option(command)
    return command


def _report(db: Connection, entity_id: str, as_json: bool, verb: str, **extra: Any) -> None:
    shown = details.of_written(db, entity_id)
    if as_json:
        output.print_json(shown | extra)
    else:
        output.say(
            f"{verb} {shown['kind']} {entity_id} ({shown['project'] or 'global'}): {clip(shown['text'], 200)}"
        )


@click.command(cls=TextCommand, short_help="Remember something.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--kind", type=click.Choice([*_KINDS, "auto"]), help="auto takes a rule for a preference. [default: fact]"
)
@click.option("--global", "everywhere", is_flag=True, help="For every project.")
@_label_options
@click.option("--pin", "pinned", is_flag=True, help="Also pin it.")
@project_option
@json_option
def add(
    words: tuple[str, ...],
    kind: Any,
    everywhere: bool,
    topic: str | None,
    tags: tuple[str, ...],
    files: tuple[str, ...],
    pinned: bool,
    folder: str | None,
    as_json: bool,
) -> None:
    """Add a memory to this project; - reads it from stdin. A preference goes into every brief.

    Adding what is already known strengthens that memory. A near match is named, and both are kept.
    """
    db, text = database.connect(users_folder()), text_from(words, limits.MEMORY)
    wording = write.Wording(text, None if kind == "auto" else kind, topic, tags, files)
    if_new = write.guess_kind(text) if kind == "auto" else "fact"
    with apply.changing(db, "add", USER) as redact:
        project = "" if everywhere else apply.project_to_write(db, place_of(db, folder))
        added = write.add(db, wording, project, USER, redact, if_new)
        if pinned:
            write.pin(db, lookup.memory(db, added.id), True)
    similar = [{"id": each["id"], "text": each["text"]} for each in added.similar]
    verb = "Already known; strengthened" if added.is_duplicate else "Added"
    _report(
        db, added.id, as_json, verb, duplicate=added.is_duplicate, similar=similar, replaced=added.replaced
    )
    for old in added.replaced if not as_json else ():
        output.say(f"It replaces {old}, on the same topic.")
    for each in similar if not as_json else ():
        output.say(f"Similar to {each['id']}: {clip(each['text'], 200)}", "yellow")
        output.say(
            f"`{users_folder().command()} supersede {each['id']} {added.id}` keeps only the new one.", "dim"
        )


@click.command(cls=TextCommand, short_help="Change a memory.")
@id_argument
@click.option("--text", help="The new text; - reads it from stdin.")
@click.option("--kind", type=click.Choice(_KINDS))
@_label_options
@by_id_options
@json_option
def edit(
    typed_id: str,
    text: str | None,
    kind: MemoryKind | None,
    topic: str | None,
    tags: tuple[str, ...],
    files: tuple[str, ...],
    as_json: bool,
) -> None:
    """Change a memory; without flags, in your editor. No later digest rewords it.

    --tag and --file replace those that it has, and an empty one clears them.
    """
    db = database.connect(users_folder())
    text = text and text_from([text], limits.MEMORY)
    wording = write.Wording(text, kind, topic, tags or None, files or None)
    if wording == write.Wording():
        if not sys.stdin.isatty():
            raise click.UsageError("Give --text, or another part to change.", click.get_current_context())
        wording = write.Wording(click.edit(lookup.memory(db, typed_id).text))
    with apply.changing(db, "edit", USER) as redact:
        memory = lookup.memory(db, typed_id)
        changed = write.edit(db, memory, wording, USER, redact)
    _report(db, memory.id, as_json, "Changed" if changed else "No change to")


@click.command(short_help="Keep a memory in every brief.")
@id_argument
@by_id_options
@json_option
def pin(typed_id: str, as_json: bool) -> None:
    """Put a memory into the brief, room allowing. It does not age in search, and no digest replaces it."""
    _set_pinned(typed_id, True, as_json)


@click.command(short_help="Undo `pin`.")
@id_argument
@by_id_options
@json_option
def unpin(typed_id: str, as_json: bool) -> None:
    """Make a pinned memory an ordinary one again."""
    _set_pinned(typed_id, False, as_json)


def _set_pinned(typed_id: str, pinned: bool, as_json: bool) -> None:
    db = database.connect(users_folder())
    with apply.changing(db, "pin" if pinned else "unpin", USER):
        write.pin(db, memory := lookup.memory(db, typed_id), pinned)
    _report(db, memory.id, as_json, "Pinned" if pinned else "Unpinned")


@click.command(cls=TextCommand, short_help="Replace a memory, keeping it as history.")
@id_argument
@click.argument("new", metavar="[NEW_ID|TEXT]", required=False, shell_complete=complete_id)
@click.option("--text", help="The text of a new memory.")
@by_id_options
@json_option
def supersede(typed_id: str, new: str | None, text: str | None, as_json: bool) -> None:
    """Replace a memory by another, or by a new one with this text and the same kind, scope and labels."""
    if (new is None) == (text is None):
        raise click.UsageError("Give the id or the text of what replaces it.", click.get_current_context())
    db = database.connect(users_folder())
    with apply.changing(db, "supersede", USER) as redact:
        old = lookup.memory(db, typed_id)
        if not new or new.lower().strip("0123456789abcdef"):
            new = write.reword_as_new(db, old, text_from([text or new or ""], limits.MEMORY), redact)
        successor = lookup.memory(db, new)
        write.supersede(db, lookup.memory(db, old.id), successor)
    if any(copy.state == "shared" for copy in memories.copies_of(db, old.id)):
        output.remark(
            f"The team's copy goes too; `{users_folder().command()} share {successor.id}` shares the new one."
        )
    _report(db, successor.id, as_json, f"Replaced {old.id} by", replaced=[old.id])


@click.command(short_help="Take back the last change.")
@click.argument("typed_id", metavar="[ID]", required=False, shell_complete=complete_id)
@by_id_options
@json_option
def undo(typed_id: str | None, as_json: bool) -> None:
    """Take back the last change that you or an agent made by hand, in any project. Repeat it to go further.

    With an ID, take back that memory's last change, even a digest's. Forgetting cannot be undone.
    """
    db = database.connect(users_folder())
    with apply.publishing(db):
        change = (
            undoing.undo_last_of(db, lookup.memory_or_handoff(db, typed_id).id)
            if typed_id
            else undoing.undo_last(db)
        )
        restored = change.entity_ids
    shown = [details.of_written(db, each) for each in restored]
    if as_json:
        output.print_json({"undone": change.action, "author": change.author, "restored": shown})
        return
    output.say(f"Undid the {change.action} by {change.author}: {counted(len(shown), 'change')}.")
    for each in shown[:10]:
        output.say(f"{each['id']} ({each['state']}): {clip(each['text'], 200)}", "dim", "  - ")


@click.command(short_help="Erase a memory everywhere, at once.")
@id_argument
@by_id_options
@json_option
def forget(typed_id: str, as_json: bool) -> None:
    """Erase a memory or a handoff from the brief, the wiki, the index and the history. This cannot be undone.

    The same evidence will not bring it back; saying it again in a later session will. The first four
    characters of an ID from `engram list` are enough.
    """
    erased, warnings = apply.forget(database.connect(users_folder()), typed_id, USER)
    for warning in warnings:
        output.remark(warning)
    if as_json:
        output.print_json({"id": erased.id, "forgotten": True})
    else:
        output.say(f"Forgot {erased.id}: {clip(erased.text, 400)}")
