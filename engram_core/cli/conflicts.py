"""`conflicts`."""

from typing import Any

import click

from engram_core.app import apply
from engram_core.cli import output
from engram_core.cli.ingest import open_for_work
from engram_core.cli.old_options import by_id_options, chosen_project, json_option, scope_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.model.memory import USER
from engram_core.store import changelog, database
from engram_core.store.connection import Connection
from engram_core.sync import conflicts as pairs
from engram_core.sync import team
from engram_core.sync.conflicts import Conflict, Side, Verdict
from engram_core.sync.store import channels
from engram_core.sync.store import conflicts as stored
from engram_core.text import moments
from engram_core.text.strings import clip


def _here(db: Connection, folder: str | None, all_projects: bool) -> list[Conflict]:
    project = chosen_project(db, folder, all_projects)
    return [
        each for each in pairs.standing(db) if project is None or each.first.memory.project in ("", project)
    ]


def _show(db: Connection, found: list[Conflict], as_json: bool) -> None:
    names = {each.id: each.name for channel in channels.every(db) for each in channels.devices(db, channel)}

    def side(of: Side) -> dict[str, Any]:
        about = {
            "author": of.author,
            "device": names.get(of.device, "this device"),
            "time": moments.iso_time(of.time),
        }
        return {"id": of.memory.id, "text": of.text, **about}

    def teams_verdict(on: Conflict) -> dict[str, str] | None:
        sides = (("second", on.first.memory, on.second.memory), ("first", on.second.memory, on.first.memory))
        verdicts = ({"kept": kept, "by": team.overruled_by(db, own, other)} for kept, own, other in sides)
        return next((verdict for verdict in verdicts if verdict["by"]), None)

    shown: list[dict[str, Any]] = [
        {
            "id": each.id,
            "kind": "contradiction" if each.pair.second else "edit",
            "first": side(each.first),
            "second": side(each.second),
            "team": teams_verdict(each),
            "proposal": each.pair.proposal or None,
            "reason": each.pair.reason,
        }
        for each in found
    ]
    if as_json:
        output.print_json(shown)
        return
    for each in shown:
        what = "two edits of one memory" if each["kind"] == "edit" else "two memories that may contradict"
        output.say(what, "bold cyan", f"{each['id']}  ")
        for label in ("first", "second"):
            whose = each[label]["device" if each[label]["author"] == USER else "author"]
            output.say(f"{clip(each[label]['text'], 400)} ({whose})", "bold", f"  {label:<8}")
        if each["team"]:
            told = "{by} kept {kept}; your own memory stays until you decide".format(**each["team"])
            output.say(told, "dim", "  team    ")
        if each["proposal"]:
            output.say(f"keep {each['proposal']}: {each['reason']}", "dim", "  model   ")
    elsewhere = " here; --all-projects shows others" if not found and pairs.standing(db) else ""
    output.remark(
        f"`{users_folder().command()} conflicts keep ID first|second|both` decides."
        if found
        else f"No conflicts{elsewhere}."
    )


@click.group(invoke_without_command=True, short_help="Decide between what two devices or teammates wrote.")
@scope_options
@json_option
@click.pass_context
def conflicts(context: click.Context, folder: str | None, all_projects: bool, as_json: bool) -> None:
    """List texts that were changed in two places at once, and memories that look contradictory."""
    if context.invoked_subcommand is None:
        db = database.connect(users_folder())
        _show(db, _here(db, folder, all_projects), as_json)


@conflicts.command()
@click.option(
    "--judge", is_flag=True, help="Also ask the model about 20 pairs, in one call. It only proposes."
)
@scope_options
@json_option
def scan(judge: bool, folder: str | None, all_projects: bool, as_json: bool) -> None:
    """Look for contradictions among the 1,000 newest memories from elsewhere."""
    db = open_for_work()
    pairs.scan(db, stored.from_elsewhere(db, changelog.device(db), pairs.MOST_SCANNED))
    if judge:
        from engram_core.app.sync import judge as model

        model.judge(db, _here(db, folder, all_projects))
    _show(db, _here(db, folder, all_projects), as_json)


@conflicts.command()
@click.argument("typed_id", metavar="ID")
@click.argument("verdict", type=click.Choice(["first", "second", "both"]))
@by_id_options
@json_option
def keep(typed_id: str, verdict: Verdict, as_json: bool) -> None:
    """Keep one side, or both. The other stays as history, and `engram undo` takes the verdict back."""
    db = open_for_work()
    with apply.changing(db, "verdict", USER):
        found = [
            each for each in pairs.standing(db) if len(typed_id) > 3 and each.id.startswith(typed_id.lower())
        ]
        if len(found) != 1:
            raise EngramError(
                f"no conflict has the id {clip(typed_id, 40)}; `{users_folder().command()} conflicts` lists them"
            )
        pairs.decide(db, found[0], verdict)
    output.print_json({"id": found[0].id, "kept": verdict}) if as_json else output.say(f"Kept {verdict}.")
