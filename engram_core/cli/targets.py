"""What `sync` and `team` both do with a target."""

import os
import time
from contextlib import suppress
from typing import Any

import click

from engram_core import limits, paths
from engram_core.app.capture import CatchUp
from engram_core.app.old_core import core_of
from engram_core.app.sync import run as syncing
from engram_core.cli import key_input, output
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import changelog, outbox
from engram_core.store.connection import Connection
from engram_core.sync import conflicts, links, segments
from engram_core.sync.exchange import Outcome
from engram_core.sync.folder import Folder
from engram_core.sync.keys import Key
from engram_core.sync.links import Link
from engram_core.sync.store import channels
from engram_core.sync.transport import Unreachable
from engram_core.text import moments
from engram_core.text.strings import ago, counted, one_line, storable

key_option = click.option(
    "--key",
    metavar="KEY",
    help="To join. With -, or where needed, it is asked for or read from stdin.",
)
history_option = click.option("--drop-history", is_flag=True, help="With git, also start its branch anew.")


def sync_now(
    db: Connection, only: Link | None = None, compact: bool = False, forget_history: bool = False
) -> tuple[Outcome, list[str]]:
    """With the problems that stand. Every target is tried before one that cannot be reached is refused."""
    total, is_cut_off = Outcome(), False
    with syncing.one_at_a_time(), output.progress("Syncing"):
        if not (linked := links.opened(db)):
            raise EngramError(f"sync is not set up; run `{users_folder().command()} sync init TARGET`")
        CatchUp(core_of(db)).run()
        syncing.follow_up(db)  # an edit may wait in the wiki
        for link in [only] if only else linked:
            try:
                done = syncing.sync(db, link, None, compact, forget_history)
            except Unreachable:
                is_cut_off = True
            else:
                total = Outcome(total.pulled + done.pulled, total.pushed + done.pushed, done.replaced)
        syncing.follow_up(db)
    if is_cut_off and only and compact:
        cause = channels.every(db)[only.id].problem
        raise EngramError(f"nothing was compacted in {only.shown} ({cause}); then run this again")
    if is_cut_off:
        raise EngramError(syncing.problems(db)["sync"])
    problems = list(syncing.problems(db).values())
    if found := total.pulled and conflicts.standing(db):
        problems.append(
            f"{counted(len(found), 'conflict')} to look at: `{users_folder().command()} conflicts`"
        )
    return total, problems


def report(done: Outcome, problems: list[str], as_json: bool, **more: object) -> None:
    if as_json:
        output.print_json({"pulled": done.pulled, "pushed": done.pushed, "problems": problems, **more})
        return
    output.say(f"Received {counted(done.pulled, 'change')}, sent {done.pushed}.")
    for problem in problems:
        output.say(problem, "yellow", "! ")


def join(db: Connection, typed: str, typed_key: str | None, name: str, project: str, as_json: bool) -> None:
    """Writes nothing, here or there, until the key is known to be right."""
    (target, is_git), is_team = links.resolve(typed), bool(project)
    limits.check("the name", name, 40)
    earlier = next(
        (link for link in links.load(users_folder()) if links.project_of(db, link) == project), None
    )
    if earlier and earlier.target != target:
        leave = f"{users_folder().command()} {'team' if is_team else 'sync'} off"
        raise EngramError(f"this is linked to {earlier.shown} already; run `{leave}` first")
    made = Link(target, is_git, Key.new(is_team).text, one_line(storable(name)), project)
    in_use = _keys_in_use(made)
    # Stdin is read only where a key is needed, as it may hold the rest of a script.
    if typed_key == "-" or (typed_key is None and in_use and not (earlier and in_use == {earlier.id})):
        key = key_input.ask(made.shown, is_team)
    else:
        key = (earlier or made).key if typed_key is None else Key.parse(typed_key, is_team)
    if in_use and key.id not in in_use:
        command = f"engram {'team' if is_team else 'sync'} key"
        raise EngramError(
            f"that is not the key of {made.shown}; `{command}` shows it on a device that has it"
        )
    others = [link for link in links.load(users_folder()) if link != earlier]
    if any(link.id == key.id for link in others):
        raise EngramError(f"another project is linked to {made.shown}; give each its own target")
    link = Link(target, is_git, key.text, made.name, project, earlier.rule if earlier else ())
    if not is_git:
        Folder(target).create()
    with syncing.one_at_a_time():
        links.save(db, [*others, link])
    if not as_json and key == made.key:
        whom = "Give teammates this key" if is_team else "Keep this key, and give it to your other machines"
        output.say(f"{whom}. Without it nothing in the target can be read:")
        output.say(key.text, "bold")
        output.remark("The key is new. If another device's files are still to come, join again then.")
    elif not as_json and not in_use:
        output.remark("The target is empty. If another device uses it, its files have yet to arrive.")
    if not is_git and (work_tree := links.work_tree_above(target)):
        output.remark(f"{target} is inside the repository {work_tree}; take care not to commit it.")
    report(*sync_now(db, link), as_json, key=key.text, target=link.shown, name=link.name)


def _keys_in_use(link: Link) -> set[str]:
    if not link.is_git and Folder(link.target).is_empty():
        return set()
    transport = link.transport(users_folder())
    try:
        return set(segments.by_key(transport.listing()))
    except Unreachable as error:
        raise EngramError(f"cannot reach {link.shown} ({error})") from None
    finally:
        transport.drop_cache()
        with suppress(OSError):
            os.rmdir(users_folder().file(paths.SYNC_CACHE))


def link_for(db: Connection, project: str) -> Link:
    """The user's own where the project is empty."""
    if link := next((link for link in links.opened(db) if links.project_of(db, link) == project), None):
        return link
    what, command = ("this project has no team", "team") if project else ("sync is not set up", "sync")
    raise EngramError(f"{what}; run `{users_folder().command()} {command} init TARGET`")


def leave(db: Connection, link: Link, as_json: bool) -> None:
    with syncing.one_at_a_time():
        waiting = outbox.count(db, link.id)
        links.save(db, [each for each in links.load(users_folder()) if each != link])
        link.transport(users_folder()).drop_cache()
        syncing.post_notices(db)
    if as_json:
        output.print_json({"target": link.shown, "unsent": waiting})
    else:
        unsent = f" {counted(waiting, 'change')} had not been sent." * bool(waiting)
        output.say(f"Left {link.shown}. What is here and what is there both stay.{unsent}")


def describe(db: Connection, link: Link) -> dict[str, Any]:
    channel, me = channels.every(db)[link.id], changelog.device(db)
    devices = [channels.Device(me, link.name, channel.pushed_at), *channels.devices(db, link.id)]
    refused = (file for file in channels.files(db, link.id).values() if file.state == "refused")
    return {
        "target": link.shown,
        "devices": [
            {
                "id": each.id,
                "name": each.name,
                "last_push": moments.iso_time(each.time),
                "this": each.id == me,
            }
            for each in devices
        ],
        "last_pull": moments.iso_time(channel.pulled_at),
        "last_push": moments.iso_time(channel.pushed_at),
        "waiting": outbox.count(db, link.id),
        "problem": channel.problem,
        "set_aside": [{"file": file.name, "reason": file.problem} for file in refused],
    }


def print_description(shown: dict[str, Any], *more: tuple[str, str]) -> None:
    def when(iso_time: str | None) -> str:
        return ago(time.time() - moments.span_of(iso_time)[0]) if iso_time else "never"

    by_name: dict[str, list[dict[str, Any]]] = {}  # each rejoining, restore or copy gives a new id
    for device in shown["devices"]:
        by_name.setdefault(device["name"], []).append(device)
    devices = (
        f"{name}{' (this one)' * first['this']}, last pushed {when(first['last_push'])}"
        + f"; {counted(len(others), 'other id')} had this name" * bool(others)
        for name, (first, *others) in by_name.items()
    )
    output.fields(
        [
            ("target", shown["target"]),
            *more,
            ("pulled", when(shown["last_pull"])),
            ("waiting", counted(shown["waiting"], "change")),
            *(("device", each) for each in devices),
            ("problem", shown["problem"]),
            *(("set aside", f"{each['file']} {each['reason']}") for each in shown["set_aside"]),
        ]
    )


def compact_now(db: Connection, link: Link, drop_history: bool, as_json: bool) -> None:
    done, problems = sync_now(db, link, compact=True, forget_history=drop_history)
    report(done, problems, as_json, replaced=done.replaced)
    if not as_json:
        output.say(f"Replaced {counted(done.replaced, 'segment')} with a snapshot.")
    if link.is_git and not drop_history:
        output.remark("Git's history still holds them, encrypted; --drop-history starts the branch anew.")
