"""`brief` and `sessions`: where the work stands, and how it got there."""

import time
from collections import Counter
from dataclasses import asdict
from typing import Any

import click

from engram_core import agents, project, settings
from engram_core.brief import assemble, deliver
from engram_core.capture.excerpts import full_path, stored_path
from engram_core.cli import output
from engram_core.cli.control import include_command
from engram_core.cli.old_options import chosen_project, json_option, place_of, scope_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import details
from engram_core.model.plain import Place
from engram_core.model.session import Activity, Session
from engram_core.store import database, facts, handoffs, identity, memories, projects, resume, step_log
from engram_core.store import sessions as stored
from engram_core.store.connection import Connection
from engram_core.text import moments
from engram_core.text.strings import ago, clip, counted, one_line, some_of

_BULLETS = ("status", "last_change", "next")
_SHOWN_BY_DEFAULT = 20


@click.command(short_help="Show what a new session here would be told.")
@click.option("--prev", is_flag=True, help="Show the summary from before the last digest.")
@click.option("--agent", metavar="NAME", help="Take up this agent's thread, not the latest.")
@scope_options
@json_option
def brief(prev: bool, agent: str | None, folder: str | None, all_projects: bool, as_json: bool) -> None:
    """Print the brief that a new session in this folder would get."""
    db = database.connect(users_folder())
    if chosen_project(db, folder, all_projects):
        places = [place_of(db, folder)]
    else:
        places = [project.locate(root) for root in projects.roots(db).values() if root]
    only = agents.named(agent).name if agent else ""
    briefs = [(_previous if prev else _current)(db, place, only) for place in places]
    if as_json:
        output.print_json(briefs if all_projects else briefs[0])
    elif texts := [entry["brief"] for entry in briefs if entry["brief"]]:
        click.echo("\n\n".join(texts))
    else:
        output.remark(briefs[0]["reason"] if len(briefs) == 1 else "No project has a brief.")


def _current(db: Connection, place: Place, only: str) -> dict[str, Any]:
    if settings.load().off:
        return _nothing(place, "Engram is off, so sessions get no brief.")
    if folder := identity.excluded_by(db, place):
        return _nothing(place, f"This project is excluded; `{include_command(folder)}` brings it back.")
    body, point = deliver.for_place(users_folder(), db, place, time.time(), only=only)
    if not body:
        whose = only and f"{agents.get(only).label} "
        return _nothing(place, f"No brief yet: this project has no {whose}session in the last 7 days.")
    bullets = {key: dict(point or {}).get(key) for key in _BULLETS}
    return {
        "project": place["name"],
        "brief": body,
        "context": assemble.wrap(body),
        **bullets,
        "agent": point["agent"] if point else None,
        "draft": bool(point and point["draft"]),
    }


def _previous(db: Connection, place: Place, only: str) -> dict[str, Any]:
    made = handoffs.last_made(db, identity.find(db, place), 2, only)
    if len(made) < 2:
        return _nothing(place, "No earlier summary: this project has had fewer than two digests.")
    earlier = asdict(made[1])
    header = " · ".join(filter(None, [place["name"], made[1].branch, ago(time.time() - made[1].as_of)]))
    lines = [header, *(f"- {key.replace('_', ' ')}: {earlier[key]}" for key in _BULLETS), made[1].text]
    bullets = {key: earlier[key] for key in _BULLETS}
    return {"project": place["name"], "brief": "\n".join(map(one_line, lines)).strip(), **bullets}


def _nothing(place: Place, reason: str) -> dict[str, Any]:
    return {"project": place["name"], "brief": "", "context": "", "reason": reason}


@click.command(short_help="List sessions, or tell one's story.")
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("-n", "most", type=click.IntRange(min=1), help="How many. [default: 20; all with --json]")
@scope_options
@json_option
def sessions(
    session_id: str | None, most: int | None, folder: str | None, all_projects: bool, as_json: bool
) -> None:
    """List this project's sessions, newest first, or tell the story of one. The start of an ID is enough.

    Counts cover the main thread; subagents are reported beside them.
    """
    db = database.connect(users_folder())
    names = projects.names(db)
    if session_id:
        story = _story(db, _find(db, session_id), names)
        output.print_json([story]) if as_json else _print_story(story)
        return
    found = stored.with_activity(db, chosen_project(db, folder, all_projects))
    shown = found[: most or (None if as_json else _SHOWN_BY_DEFAULT)]
    if as_json:
        output.print_json([_summary(db, session, names) for session in shown])
    elif shown:
        headers = ["ID", "WHEN", "AGENT", *(["PROJECT"] if all_projects else []), "PROMPTS", "FILES", "TITLE"]
        ids = _short_ids(found)
        output.table(headers, (_row(db, session, names if all_projects else {}, ids) for session in shown))
        if len(found) > len(shown):
            output.remark(f"{len(found) - len(shown)} more; -n {len(found)} shows all.")
    else:
        others = "" if all_projects else "--all-projects shows other projects, and "
        output.remark(
            f"No sessions here yet: {others}`{users_folder().command()} ingest --all` reads your history."
        )


def _short_ids(found: list[Session]) -> dict[int, str]:
    """Some agents' ids start with the time, so that eight characters are not enough."""
    starts = Counter(session.id[:8] for session in found)
    return {session.n: session.id[: 8 if starts[session.id[:8]] == 1 else 18] for session in found}


def _find(db: Connection, prefix: str) -> Session:
    matches = stored.starting_with(db, prefix)
    if not matches:
        raise EngramError(
            f"no session's id starts with {prefix}; `{users_folder().command()} sessions` lists them"
        )
    if len(matches) > 1 and matches[0].id != prefix:
        raise EngramError(f"{len(matches)} sessions' ids start with {prefix}; give more of the id")
    return matches[0]


def _row(db: Connection, session: Session, names: dict[str, str], ids: dict[int, str]) -> list[object]:
    known, files = facts.load(db, session.n), step_log.activity(db, session.n, subagent=False).files
    where = [names[session.project]] if names else []
    when = ago(time.time() - known.last_at)
    return [ids[session.n], when, session.agent, *where, known.prompts, len(files), clip(known.title, 70)]


def _counts(activity: Activity, session: Session) -> dict[str, Any]:
    return {**asdict(activity), "files": sorted(full_path(path, session.root) for path in activity.files)}


def _summary(db: Connection, session: Session, names: dict[str, str]) -> dict[str, Any]:
    known = facts.load(db, session.n)
    return {
        "id": session.id,
        "agent": session.agent,
        "project": names.get(session.project, ""),
        "folder": session.root,
        "device": session.device or None,
        "branch": session.branch or known.branch,
        "title": known.title,
        "started": moments.iso_time(known.first_at),
        "last_active": moments.iso_time(known.last_at),
        "digested": bool(known.digested_seq),
        "prompts": known.prompts,
        **_counts(step_log.activity(db, session.n, subagent=False), session),
        "subagents": _counts(step_log.activity(db, session.n, subagent=True), session),
    }


def _story(db: Connection, session: Session, names: dict[str, str]) -> dict[str, Any]:
    point, handoff = dict(resume.point_of(db, session.n) or {}), handoffs.latest_of(db, session)
    failures = [step for step in step_log.read(db, session.n) if step.outcome == "error"]
    return {
        **_summary(db, session, names),
        **{key: point.get(key, "") for key in _BULLETS},
        "handoff": handoff.text if handoff else "",
        "failures": [{"tool": step.tool, "target": step.target, "error": step.error} for step in failures],
        "memories": [details.of_memory(memory, names) for memory in memories.from_session(db, session.id)],
    }


def _print_story(story: dict[str, Any]) -> None:
    def work(counts: dict[str, Any]) -> str:
        tools = some_of([f"{tool} ×{count}" for tool, count in counts["tools"].items()], 8)
        return tools and f"{tools}; {counted(counts['errors'], 'error')}"

    edited = dict.fromkeys(story["files"] + story["subagents"]["files"])
    output.say(story["title"] or story["id"], "bold cyan")
    output.fields(
        [
            ("session", f"{story['id']} ({story['agent']})"),
            ("device", story["device"] or ""),
            ("project", " · ".join(filter(None, [story["project"], story["branch"], story["folder"]]))),
            ("when", story["started"] and f"{story['started']} to {story['last_active']}"),
            ("prompts", f"{story['prompts']}, {'digested' if story['digested'] else 'not digested'}"),
            ("tools", work(story)),
            ("subagents", work(story["subagents"])),
            ("edited", some_of([stored_path(path, story["folder"]) for path in edited], 20)),
            *(("failed", f"{f['target'] or f['tool']}: {f['error']}") for f in story["failures"][-5:]),
            *((key.replace("_", " "), story[key]) for key in (*_BULLETS, "handoff")),
            *((memory["kind"], f"{memory['text']} ({memory['id']})") for memory in story["memories"]),
        ]
    )
