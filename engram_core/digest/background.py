"""What a digest is told besides the transcript: handoffs, what is known, patterns, edits and todos."""

from typing import NamedTuple

from engram_core.digest.known import LONGEST_SHOWN, Known
from engram_core.digest.undigested import Undigested
from engram_core.llm.consent import is_agreed
from engram_core.model.handoff import Handoff
from engram_core.model.session import Session
from engram_core.settings import Settings
from engram_core.store import handoffs, patterns, projects, resume, sessions
from engram_core.store.connection import Connection
from engram_core.text.rendering import render
from engram_core.text.strings import ago, clip, some_of

_MOST_OTHER_SESSIONS = 3
_MOST_FILES_NAMED = 15
_MOST_PATTERNS_BY_KIND = {"error": 2, "co-edit": 2, "command": 1}

# In characters.
_ROOM_FOR_FILES = 700
_ROOM_FOR_TODOS = 600
_LONGEST_NAME = 80  # of the project or the branch
_LONGEST_PATTERN = 260


class _OtherSession(NamedTuple):
    handoff: Handoff
    age: str  # such as "3 h ago"


def render_background(db: Connection, settings: Settings, undigested: Undigested, known: Known) -> str:
    session = undigested.session
    project_name = projects.names(db).get(session.project, "")
    return render(
        "digest/context.j2",
        project=clip(project_name, _LONGEST_NAME),
        branch=clip(session.branch or undigested.facts.branch, _LONGEST_NAME),
        earlier=handoffs.latest_of(db, session),
        others=_other_sessions(db, undigested),
        known=known,
        longest=LONGEST_SHOWN,
        patterns=_strongest_patterns(db, settings, session),
        edited=_edited_files(undigested),
        ongoing=session.ended_at is None,
        todos=_open_todos(undigested),
    )


def _other_sessions(db: Connection, undigested: Undigested) -> list[_OtherSession]:
    """Returns where the project's other recent sessions stood at the time of this one's last turn."""
    until = undigested.facts.last_at
    since = until - resume.LIFETIME
    recent = handoffs.of_others(db, undigested.session, since, until, _MOST_OTHER_SESSIONS)
    return [_OtherSession(handoff, age=ago(until - handoff.as_of)) for handoff in recent]


def _strongest_patterns(db: Connection, settings: Settings, session: Session) -> list[str]:
    """Returns their summaries, or none if they could quote an agent that may not use this session's route."""
    for agent in sessions.agents_in(db, session.project):
        if not is_agreed(settings, agent, session.route):
            return []

    shown = [pattern for pattern in patterns.of_project(db, session.project) if pattern.is_shown]
    strongest = []
    for kind, most in _MOST_PATTERNS_BY_KIND.items():
        of_kind = [pattern for pattern in shown if pattern.kind == kind]
        strongest += of_kind[:most]
    return [clip(pattern.summary, _LONGEST_PATTERN) for pattern in strongest]


def _edited_files(undigested: Undigested) -> str:
    latest_first = [step.target for step in reversed(undigested.steps) if step.changed_file]
    files = list(dict.fromkeys(latest_first))
    return clip(some_of(files, _MOST_FILES_NAMED), _ROOM_FOR_FILES)


def _open_todos(undigested: Undigested) -> str:
    if undigested.session.send_from:  # a todo may date from the turns that must not be sent
        return ""
    return clip("; ".join(undigested.facts.todos.values()), _ROOM_FOR_TODOS)
