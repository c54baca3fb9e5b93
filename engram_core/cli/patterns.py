"""`patterns` and `reflect`."""

import sys
import time
from dataclasses import asdict
from itertools import groupby
from typing import Any

import click

from engram_core.app.old_core import core_of
from engram_core.app.wiki import refresh_wiki, update_patterns, wiki_root
from engram_core.cli import output
from engram_core.cli.old_options import (
    as_stored,
    chosen_project,
    json_option,
    place_of,
    project_option,
    scope_options,
)
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import details
from engram_core.model.pattern import Pattern
from engram_core.patterns import advice
from engram_core.store import database, identity, memories, pages, projects, sessions, sightings
from engram_core.store import patterns as stored
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text import moments
from engram_core.text.strings import ago, counted
from engram_core.wiki.site import HOME, overview_id, page_id

_HEADINGS = {"error": "Recurring errors", "co-edit": "Changed together"}


@click.command(short_help="Show what changes together, what keeps breaking and what fixed it.")
@click.argument("words", metavar="[FILE|WORD]...", nargs=-1)
@click.option("--rebuild", is_flag=True, help="Count everything again from the stored sessions.")
@click.option("--dismissed", is_flag=True, help="Show the dismissed patterns instead.")
@scope_options
@json_option
def patterns(
    words: tuple[str, ...],
    rebuild: bool,
    dismissed: bool,
    folder: str | None,
    all_projects: bool,
    as_json: bool,
) -> None:
    """Refresh the patterns and the wiki, and report this project's. Calls no model.

    A file or a word narrows the report; - reads them from stdin. To silence a pattern, set
    `status: dismissed` on its wiki page. Your edits in the wiki survive a refresh and --rebuild.
    """
    db = database.connect(users_folder())
    project = chosen_project(db, folder, all_projects)
    problems = _refresh(db, rebuild)
    names, active, root = projects.names(db), projects.last_active(db), wiki_root(core_of(db))
    wanted = sys.stdin.read().split() if words == ("-",) else list(words)
    terms = [_term(word, place_of(db, folder)["root"]) for word in wanted]
    found = [
        pattern
        for each in active
        if project in (None, each)
        for pattern in stored.of_project(db, each)
        if pattern.dismissed == dismissed and _matches(pattern, terms)
    ]
    placed = {page: record.path for page, record in pages.under(db, root).items()}
    if as_json:
        output.print_json([describe(db, pattern, names, placed) for pattern in found])
    else:
        _print_report(found, names if all_projects else {})
        if not found:
            output.say(_why_none(db, wanted, bool(active), dismissed))
        if page := placed.get(overview_id(project or "")) or placed.get(HOME):
            output.say(f"{root}/{page}", "bold", "Wiki: ")
    for problem in problems:
        output.remark(problem)


def _refresh(db: Connection, rebuild: bool) -> list[str]:
    """Returns what is wrong with the wiki, which need not cost the report."""
    if rebuild:
        with transaction(db):
            for project in projects.names(db):
                sightings.reset(db, project)
    with output.progress("Finding patterns") as show:
        update_patterns(core_of(db), True, show)
    with output.progress("Writing the wiki"):
        try:
            refresh_wiki(core_of(db), everything=True)
        except EngramError as error:
            return [str(error)]
    return pages.problems(db, wiki_root(core_of(db)))


def _term(word: str, root: str) -> str:
    """A path as it was typed, or mentioned with @, becomes the project's own name for it."""
    word = word.strip("\"'`").removeprefix("@")
    word = as_stored(word, root)
    return word.casefold()


def _matches(pattern: Pattern, terms: list[str]) -> bool:
    about = [pattern.kind, pattern.title, pattern.subject, *pattern.files, *(f.target for f in pattern.fixes)]
    return all(term in "\n".join(about).casefold() for term in terms)


def describe(
    db: Connection, pattern: Pattern, names: dict[str, str], placed: dict[str, str]
) -> dict[str, Any]:
    numbers = stored.all_sessions(db, pattern)
    labels = sessions.labels(db, numbers)
    described = {
        **{name: getattr(pattern, name) for name in ("kind", "title", "summary", "files", "count")},
        "page": placed.get(page_id(pattern)),
        "project": names[pattern.project],
        "status": "dismissed" if pattern.dismissed else "active",
        "first_seen": moments.iso_time(pattern.first),
        "last_seen": moments.iso_time(pattern.last),
        "sessions": [labels[n].id for n in numbers],
    }
    if pattern.kind in ("error", "command"):
        described["command"] = pattern.subject
    if pattern.kind == "error":
        described |= {"passed": pattern.out_of, "fixes": list(map(asdict, pattern.fixes))}
    return described


def _print_report(found: list[Pattern], names: dict[str, str]) -> None:
    for project, of_project in groupby(found, key=lambda pattern: pattern.project):
        if names:
            output.say(names[project], "bold cyan")
        for heading, group in groupby(of_project, key=lambda pattern: _HEADINGS.get(pattern.kind, "Habits")):
            output.say(heading, "bold")
            for pattern in group:
                _print_pattern(pattern)
        output.say()


def _print_pattern(pattern: Pattern) -> None:
    last = f"last {ago(time.time() - pattern.last)}"
    if pattern.kind != "error":
        output.say(f"{pattern.summary} · {last}", "dim", "  - ")
        return
    output.say(f"{pattern.title} · {counted(pattern.count, 'session')} · {last}", "dim", "  - ")
    output.say(pattern.subject, "dim", "      in: ")
    for fix in pattern.fixes[:3]:
        told = f"{fix.told(str)} ({fix.times} of {counted(pattern.out_of, 'time')})"
        output.say(told, "green", "      passed after: ")


def _why_none(db: Connection, words: list[str], has_history: bool, dismissed: bool) -> str:
    if words or dismissed:
        return f"No pattern here matches {' '.join(words)}." if words else "No pattern here is dismissed."
    if not has_history:
        return f"No patterns yet. `{users_folder().command()} ingest --all` reads your earlier sessions."
    elsewhere = sum(stored.counts_by_project(db).values())
    others = f" Other projects have {elsewhere}: add --all-projects." if elsewhere else ""
    return f"No patterns here yet: an error takes two sessions, and files that change together three.{others}"


@click.command(short_help="Show the evidence from which /reflect proposes rules.")
@project_option
@json_option
def reflect(folder: str | None, as_json: bool) -> None:
    """List this project's repeated corrections and standing preferences, with their evidence.

    It changes nothing. In Claude Code, /reflect turns this into CLAUDE.md rules for you to accept.
    """
    db = database.connect(users_folder())
    place = place_of(db, folder)
    if identity.is_excluded(db, place):
        raise EngramError(
            f"{place['root']} is excluded; run `{users_folder().command()} include` there first"
        )
    update_patterns(core_of(db), also_open=True)
    project, names = identity.find(db, place), projects.names(db)
    repeated, others = advice.corrections_by_theme(db, project)
    preferences = [m for scope in (project, "") for m in memories.newest(db, scope, "preference", 30)]
    if as_json:
        output.print_json(
            {
                "repeated": [list(map(describe_evidence, group)) for group in repeated],
                "other_corrections": list(map(describe_evidence, others)),
                "preferences": [details.of_memory(memory, names) for memory in preferences],
            }
        )
        return
    for group in repeated[:10]:
        output.say(f"Repeated correction, in {len({said.session for said in group})} sessions", "bold")
        _print_quotes(group[:4])
    if preferences:
        output.say("Standing preferences", "bold")
    for memory in preferences:
        said = f"“{memory.quote}”, {moments.day(memory.time)}"
        output.say(f"{memory.text} ({memory.scope}; {said})", "dim", "  - ")
    if others:
        output.say("Other recent corrections", "bold")
        _print_quotes(others[:15])
    if not (repeated or preferences or others):
        output.say("No corrections or preferences are on record for this project.")


def describe_evidence(evidence: advice.Evidence) -> dict[str, Any]:
    return {**asdict(evidence), "time": moments.iso_time(evidence.time)}


def _print_quotes(listed: list[advice.Evidence]) -> None:
    for evidence in listed:
        source = f"{moments.day(evidence.time)}, session {evidence.session[:8]}"
        output.say(f"“{evidence.text}” ({source})", "dim", "  - ")
