"""`sync`."""

import socket

import click

from engram_core.cli import output, targets
from engram_core.cli.ingest import open_for_work
from engram_core.cli.old_options import json_option, whole_store_options
from engram_core.data_folder import users_folder
from engram_core.store import database
from engram_core.sync import links


@click.group(invoke_without_command=True, short_help="Keep your machines' memory the same, encrypted.")
@json_option
@whole_store_options
@click.pass_context
def sync(context: click.Context, as_json: bool) -> None:
    """Pull and push now, with your own devices and every team. Once set up, this also happens by itself.

    Start with `engram sync init TARGET`, where TARGET is a git URL, a bare repository or a folder.
    """
    if context.invoked_subcommand is None:
        targets.report(*targets.sync_now(open_for_work()), as_json)


@sync.command()
@click.argument("target")
@targets.key_option
@click.option("--name", help="What other devices call this one. [default: its host name]")
@json_option
@whole_store_options
def init(target: str, key: str | None, name: str | None, as_json: bool) -> None:
    """Start syncing through TARGET, or join the devices that do.

    TARGET is a git URL, a bare repository, or a folder that Dropbox, Syncthing or a share carries. The first
    device makes the key.
    """
    db = open_for_work()
    earlier = [link.name for link in links.load(users_folder()) if not link.project]
    name = name or "".join(earlier) or socket.gethostname().partition(".")[0][:40]
    targets.join(db, target, key, name, "", as_json)


@sync.command("key")
@json_option
def show_key(as_json: bool) -> None:
    """Print the key."""
    key = targets.link_for(database.connect(users_folder()), "").key_text
    output.print_json({"key": key}) if as_json else click.echo(key)


@sync.command()
@json_option
@whole_store_options
def status(as_json: bool) -> None:
    """Show the devices, when each last pushed, and what is waiting. Does not use the network."""
    db = database.connect(users_folder())
    own = next((targets.describe(db, link) for link in links.opened(db) if not link.project), None)
    if as_json:
        output.print_json({"enabled": bool(own), **(own or {})})
    elif own:
        targets.print_description(own)
    else:
        output.say(f"Sync is off. `{users_folder().command()} sync init TARGET` starts it.")


@sync.command()
@targets.history_option
@json_option
def compact(drop_history: bool, as_json: bool) -> None:
    """Replace the target's segments with a snapshot, which lacks all that was forgotten."""
    db = open_for_work()
    targets.compact_now(db, targets.link_for(db, ""), drop_history, as_json)


@sync.command()
@json_option
def off(as_json: bool) -> None:
    """Stop syncing, and drop the key from this device. Nothing else is deleted."""
    db = database.connect(users_folder())
    targets.leave(db, targets.link_for(db, ""), as_json)
