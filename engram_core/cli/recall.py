"""`search`, `show` and `timeline`."""

import time

import click

from engram_core import limits, settings
from engram_core.app.old_core import core_of
from engram_core.app.semantic import by_meaning
from engram_core.cli import output
from engram_core.cli.old_options import (
    TextCommand,
    as_stored,
    by_id_options,
    chosen_project,
    complete_id,
    id_argument,
    json_option,
    place_of,
    scope_options,
)
from engram_core.data_folder import users_folder
from engram_core.memories import details, lookup
from engram_core.memories.timeline import around
from engram_core.model.plain import Document, Hit
from engram_core.search import find, present
from engram_core.store import conversation, database, indexing, projects
from engram_core.store.connection import Connection
from engram_core.text import moments
from engram_core.text.strings import clip

_ROOM_IN_A_PIPE = 240


@click.command(cls=TextCommand, short_help="Search everything that Engram knows.")
@click.argument("words", metavar="QUERY", nargs=-1)
@click.option(
    "-n",
    "most",
    type=click.IntRange(1, find.MOST_HITS),
    default=find.HITS,
    show_default=True,
    help="How many.",
)
@click.option(
    "--in", "place", type=click.Choice(list(find.PLACES)), help="Only the kept conversation, or all but that."
)
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    shell_complete=lambda _, __, typed: [k for k in find.KINDS if k.startswith(typed)],
    help=f"One of {', '.join(find.KINDS)}. Repeatable.",
)
@click.option("--tag")
@click.option("--file", metavar="PATH", help="About this file, or one in this folder.")
@click.option("--agent", help="From this agent, or from `user`.")
@click.option("--since", metavar="WHEN", help="A date, today, yesterday, or an age such as 7d.")
@click.option("--until", metavar="WHEN")
@click.option("--history", is_flag=True, help="Also what was replaced, retracted or dismissed.")
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
@scope_options
@json_option
def search(
    words: tuple[str, ...],
    most: int,
    place: str | None,
    kinds: tuple[str, ...],
    file: str | None,
    history: bool,
    explain: bool,
    folder: str | None,
    all_projects: bool,
    as_json: bool,
    **others: str | None,
) -> None:
    """Search memories, handoffs, sessions, patterns and the kept conversation, best first.

    Any word may match, and more and rarer matches rank higher, so a whole question works. There is no query
    syntax. With filters alone, it lists the newest that pass them.
    """
    db, query = database.connect(users_folder()), " ".join(words).strip()
    if file:
        file = as_stored(file, place_of(db, folder)["root"])
    given = {"in": place, "kind": " ".join(kinds), "file": file, **others}
    if not words and not any(given.values()):
        raise click.UsageError("Give a QUERY, or a filter.", click.get_current_context())
    limits.check("the query", query, limits.QUERY)
    filters = find.filters_for(chosen_project(db, folder, all_projects), given, history)
    indexing.catch_up(db)
    nearest, warning = by_meaning(core_of(db))
    if warning:
        output.remark(warning)
    hits, names = find.find(db, query, filters, most, time.time(), nearest), projects.names(db)
    reasons = list(map(_reasons, hits, find.term_scores(db, query, hits))) if explain else []
    if as_json:
        described = [present.describe_hit(hit, names) for hit in hits]
        for each, reason in zip(described, reasons, strict=False):
            each["explain"] = reason
        output.print_json(described)
    elif not hits:
        output.remark(_why_none(db, place, all_projects))
    elif explain:
        for hit, reason in zip(hits, reasons, strict=True):
            _print_explained(hit, reason, query)
    else:
        _print_documents([hit["document"] for hit in hits], query, names if all_projects else {})


def _reasons(hit: Hit, terms: dict[str, float]) -> dict[str, dict[str, float]]:
    parts = {"factors": hit["factors"], "terms": terms}
    return {part: {name: present.rounded(value) for name, value in of.items()} for part, of in parts.items()}


def _print_explained(hit: Hit, reason: dict[str, dict[str, float]], query: str) -> None:
    document, factors = hit["document"], [f"{name} {value:.2f}" for name, value in reason["factors"].items()]
    label = f"{present.short_id(document)} {document['kind']} "
    output.say(present.snippet(document, query, _ROOM_IN_A_PIPE), "cyan", label)
    if "meaning" in reason["factors"]:
        factors[:2] = [f"({1 - find.MEANING:g} × {factors[0]} + {find.MEANING:g} × {factors[1]})"]
    output.say(f"{hit['score']:.2f} = {' × '.join(factors) or 'no query'}", "dim", "  score ")
    matched = ", ".join(f"{term} {value:.2g}" for term, value in reason["terms"].items())
    output.say(matched or "no word matches", "dim", "  BM25  ")


def _why_none(db: Connection, place: str | None, all_projects: bool) -> str:
    if place == "conversation" and not conversation.count(db):
        switch = (
            "" if settings.load().keep_conversation else "config set keep_conversation true`, then `engram "
        )
        return f"No conversation is kept yet; run `{users_folder().command()} {switch}ingest --all`."
    return "Nothing matches." + ("" if all_projects else " --all-projects also searches the other projects.")


def _print_documents(
    documents: list[Document], query: str, names: dict[str, str], anchor: str | None = None
) -> None:
    """`names` adds each one's project, and `anchor` the time of day."""
    when = moments.day if anchor is None else moments.minute
    room = max(2 * (output.width() - 45), 80) if output.width() else _ROOM_IN_A_PIPE
    rows = (
        [
            present.short_id(each),
            each["kind"],
            when(each["time"]),
            *([clip(names.get(each["project"], "global"), 20)] if names else []),
            "» " * (each["id"] == anchor) + present.snippet(each, query, room),
        ]
        for each in documents
    )
    output.table(["ID", "KIND", "WHEN", *(["PROJECT"] if names else []), "TEXT"], rows)


@click.command(short_help="Show one memory, with its evidence, origin and history.")
@id_argument
@by_id_options
@json_option
def show(typed_id: str, as_json: bool) -> None:
    """Show all about anything that `search`, `list` or `timeline` names. The start of an ID is enough."""
    db = database.connect(users_folder())
    shown = details.of_document(db, lookup.document(db, typed_id))
    if as_json:
        output.print_json(shown)
    else:
        output.paragraph(shown["text"], "bold")
        output.say()
        output.fields(details.lines(shown))


@click.command(short_help="Show what came before and after a memory or a time.")
@click.argument("anchor", metavar="[ID|WHEN]", nargs=-1, shell_complete=complete_id)
@click.option(
    "-n", "reach", type=click.IntRange(1, find.MOST_HITS), default=5, show_default=True, help="On each side."
)
@scope_options
@json_option
def timeline(
    anchor: tuple[str, ...], reach: int, folder: str | None, all_projects: bool, as_json: bool
) -> None:
    """List memories, handoffs and sessions in the order of time, around an ID or a time; else the latest.

    A time is a date, 2026-03-01T14:00, today, yesterday, or an age such as 7d.
    """
    db = database.connect(users_folder())
    found, anchor_id = around(db, " ".join(anchor), chosen_project(db, folder, all_projects), reach)
    names = projects.names(db)
    if as_json:
        output.print_json(
            [{**present.describe(each, names), "anchor": each["id"] == anchor_id} for each in found]
        )
    elif found:
        _print_documents(found, "", names if all_projects else {}, anchor_id)
    else:
        output.remark("Nothing has happened here yet.")
