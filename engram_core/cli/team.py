"""`team` and `share`."""

import subprocess

import click
import msgspec

from engram_core.app import apply
from engram_core.app.sync import run as syncing
from engram_core.cli import output, targets
from engram_core.cli.ingest import open_for_work
from engram_core.cli.old_options import by_id_options, id_argument, json_option, place_of, project_option
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import lookup
from engram_core.store import database, identity, memories, outbox, undo_marks
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync import links
from engram_core.sync import team as sharing
from engram_core.sync.links import Link
from engram_core.text.strings import clip, counted

_BY_RULE = ("decision", "fact", "bugfix")


def _link_here(db: Connection, folder: str | None) -> Link:
    return targets.link_for(db, identity.find(db, place_of(db, folder)))


@click.group(invoke_without_command=True, short_help="Share one project's memories with a team.")
@project_option
@json_option
@click.pass_context
def team(context: click.Context, folder: str | None, as_json: bool) -> None:
    """Link this project to a second target with its own key. Only what someone shares goes there."""
    if context.invoked_subcommand is None:
        context.invoke(status, folder=folder, as_json=as_json)


@team.command()
@click.argument("target")
@targets.key_option
@click.option("--name", help="What teammates see as the author. [default: git's user.name]")
@project_option
@json_option
def init(target: str, key: str | None, name: str | None, folder: str | None, as_json: bool) -> None:
    """Start a team for this project at TARGET, or join one. TARGET is as for `sync init`."""
    db = open_for_work()
    place = place_of(db, folder)
    with transaction(db):
        project = apply.project_to_write(db, place)
    targets.join(db, target, key, name or _git_name(place["root"]), project, as_json)


def _git_name(folder: str) -> str:
    """Never the host's or the account's name, which teammates are not to learn."""
    try:
        run = subprocess.run(["git", "-C", folder, "config", "user.name"], capture_output=True)
    except OSError:
        return "unnamed"
    return run.stdout.decode(errors="replace").strip().partition("@")[0][:40] or "unnamed"


@team.command()
@project_option
@json_option
def status(folder: str | None, as_json: bool) -> None:
    """Show the teammates, the rule, what you share and what is waiting."""
    db = database.connect(users_folder())
    link = _link_here(db, folder)
    shown, shared = targets.describe(db, link), memories.shared_with(db, link.id)
    if as_json:
        output.print_json({**shown, "rule": link.rule, "shared": shared})
        return
    rule = ", ".join(link.rule) or "none: only what you share"
    targets.print_description(shown, ("rule", rule), ("shared", counted(len(shared), "memory", "memories")))


@team.command()
@click.argument("kinds", metavar="[KIND]...", nargs=-1, type=click.Choice(_BY_RULE))
@click.option("--off", "stops", is_flag=True, help="Share nothing more by rule.")
@project_option
@json_option
def rule(kinds: tuple[str, ...], stops: bool, folder: str | None, as_json: bool) -> None:
    """Share all of this project's memories of these kinds, past and future. With none, show the rule."""
    db = open_for_work()
    link = _link_here(db, folder)
    wanted = () if stops else tuple(dict.fromkeys(kinds)) or link.rule
    with syncing.one_at_a_time():
        links.save(
            db,
            [
                msgspec.structs.replace(each, rule=wanted) if each == link else each
                for each in links.load(users_folder())
            ],
        )
    with apply.publishing(db):
        outbox.hurry(db)
    if as_json:
        output.print_json({"rule": wanted})
    else:
        output.say(f"Shared by rule: {', '.join(wanted) or 'nothing'}.")


@team.command("key")
@project_option
@json_option
def show_key(folder: str | None, as_json: bool) -> None:
    """Print the team's key."""
    key = _link_here(database.connect(users_folder()), folder).key_text
    output.print_json({"key": key}) if as_json else click.echo(key)


@team.command()
@targets.history_option
@project_option
@json_option
def compact(drop_history: bool, folder: str | None, as_json: bool) -> None:
    """As `sync compact`, for the team's target."""
    db = open_for_work()
    targets.compact_now(db, _link_here(db, folder), drop_history, as_json)


@team.command()
@project_option
@json_option
def off(folder: str | None, as_json: bool) -> None:
    """Leave the team. Its memories stay here, and yours stay there."""
    db = database.connect(users_folder())
    targets.leave(db, _link_here(db, folder), as_json)


@click.command(short_help="Share a memory with its project's team.")
@id_argument
@click.option("--undo", is_flag=True, help="Withdraw it from the team.")
@by_id_options
@json_option
def share(typed_id: str, undo: bool, as_json: bool) -> None:
    """Give the team a copy, without home paths, host names or addresses. It follows your later edits.

    Preferences, handoffs and global memories are never shared.
    """
    db = open_for_work()
    memory = lookup.memory(db, typed_id)
    if memory.kind not in sharing.KINDS or not memory.project:
        what = "a preference" if memory.project or memory.kind == "preference" else "global"
        raise EngramError(
            f"{memory.id} is {what}, which is never shared; add it as a decision of the project"
        )
    if memory.team or (memory.state != "active" and not undo):
        state = "the team's already" if memory.team else memory.state
        raise EngramError(
            f"{memory.id} is {state}; `{users_folder().command()} list` shows your active memories"
        )
    link = targets.link_for(db, memory.project)
    with apply.publishing(db):
        text = "" if undo else sharing.share(db, link, memory).text
        if undo:
            sharing.unshare(db, link, memory)
        undo_marks.add_final(db, "share")
    if as_json:
        output.print_json({"id": memory.id, "shared": not undo, "text": text})
    else:
        output.say(f"Withdrew {memory.id}." if undo else f"The team gets: {clip(text, 600)}")
