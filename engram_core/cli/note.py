"""`note`."""

import time

import click

from engram_core import limits
from engram_core.app import apply
from engram_core.cli import output, targets
from engram_core.cli.ingest import open_for_work
from engram_core.cli.old_options import (
    TextCommand,
    json_option,
    place_of,
    project_option,
    text_from,
)
from engram_core.memories.write import clean_text
from engram_core.model.memory import USER
from engram_core.store import changelog, identity, notes, outbox, projects
from engram_core.sync.anonymise import anonymise
from engram_core.text.strings import one_line


@click.command(cls=TextCommand, short_help="Leave a message for your other devices, or your team.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--team", "for_team", is_flag=True, help="For this project's teammates.")
@project_option
@json_option
def note(words: tuple[str, ...], for_team: bool, folder: str | None, as_json: bool) -> None:
    """Each of your other devices, or each teammate, sees TEXT once at its next start within 14 days."""
    db = open_for_work()
    project = identity.find(db, place_of(db, folder)) if for_team else ""
    link, made = targets.link_for(db, project), changelog.new_id()
    with apply.changing(db, "note", USER) as redact:
        text = one_line(clean_text(text_from(words, limits.NOTE), redact, "the note", limits.NOTE))
        text = anonymise(text, projects.root_of(db, project)) if for_team else text
        notes.add(db, link.id, (made, text[: limits.NOTE], link.name, time.time()), is_own=True)
        outbox.queue_note(db, link.id, made)
    output.print_json({"id": made, "text": text}) if as_json else output.say(
        f"It goes with the next sync: {text}"
    )
