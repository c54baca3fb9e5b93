"""Builds the one request of a digest, within its size limits."""

import json
from dataclasses import dataclass

from engram_core.digest import conversation
from engram_core.digest.reply import SCHEMA
from engram_core.digest.undigested import Undigested
from engram_core.llm.consent import is_agreed
from engram_core.llm.protocol import Request
from engram_core.model.memory import Memory
from engram_core.model.session import Session
from engram_core.redaction.redactor import Redactor
from engram_core.settings import Settings
from engram_core.store import handoffs, memories, patterns, projects, resume, sessions
from engram_core.store.connection import Connection
from engram_core.text.rendering import render
from engram_core.text.strings import ago, clip, some_of

USUAL_SIZE = 20_000
LARGEST_SIZE = 60_000
_ADDED_BY_CLIENT = 2_500  # Claude Code's own wrapping of a request
_ROOM_FOR_PREFERENCES = 2_500
_ROOM_FOR_OTHER_MEMORIES = 1_200
_PATTERNS = {"error": 2, "co-edit": 2, "command": 1}


@dataclass(frozen=True)
class Prompt:
    request: Request
    shown: frozenset[str]  # the memories that the reply may name


def request_size(request: Request) -> int:
    return sum(map(conversation.size, (request.system, request.prompt))) + len(json.dumps(request.schema))


def build_prompt(db: Connection, settings: Settings, undigested: Undigested, redact: Redactor) -> Prompt:
    session, facts = undigested.session, undigested.facts
    known = [each for each in memories.visible(db, session.project, limit=2000) if not each.team]
    words = set(" ".join(turn.text for turn in undigested.turns).casefold().split())
    shown = [
        *_most_relevant([m for m in known if m.kind == "preference"], words, _ROOM_FOR_PREFERENCES),
        *_most_relevant([m for m in known if m.kind != "preference"], words, _ROOM_FOR_OTHER_MEMORIES),
    ]
    others = handoffs.of_others(db, session, facts.last_at - resume.LIFETIME, facts.last_at, 3)
    edited = list(dict.fromkeys(step.target for step in reversed(undigested.steps) if step.changed_file))
    context = render(
        "digest/context.j2",
        project=clip(projects.names(db).get(session.project, ""), 80),
        branch=clip(session.branch or facts.branch, 80),
        earlier=handoffs.latest_of(db, session),
        others=[(handoff, ago(facts.last_at - handoff.as_of)) for handoff in others],
        memories=shown,
        patterns=_strongest_patterns(db, settings, session),
        edited=clip(some_of(edited, 15), 700),
        ongoing=session.ended_at is None,
        todos="" if session.send_from else clip("; ".join(facts.todos.values()), 600),
    )
    system = render("digest/system.j2", speaker=conversation.speaker(undigested))

    def request(transcript: str) -> Request:
        return Request(system, render("digest/request.j2", context=context, transcript=transcript), SCHEMA)

    context = redact(context)  # a pattern may have been added since these were stored
    fixed = request_size(request("")) + _ADDED_BY_CLIENT
    transcript = conversation.fit(undigested, USUAL_SIZE - fixed, LARGEST_SIZE - fixed)
    return Prompt(request(transcript), frozenset(memory.id for memory in shown))


def _strongest_patterns(db: Connection, settings: Settings, session: Session) -> list[str]:
    """None where they could quote an agent whose transcripts may not go this way."""
    if not all(
        is_agreed(settings, agent, session.route) for agent in sessions.agents_in(db, session.project)
    ):
        return []
    active = [pattern for pattern in patterns.of_project(db, session.project) if not pattern.dismissed]
    return [
        clip(pattern.summary, 260)
        for kind, most in _PATTERNS.items()
        for pattern in [pattern for pattern in active if pattern.kind == kind][:most]
    ]


def _most_relevant(known: list[Memory], words: set[str], room: int) -> list[Memory]:
    """Where not all fit, those that share words with the turns come first: they may be contradicted."""

    def shared(memory: Memory) -> int:
        own = f"{memory.topic.replace('-', ' ')} {memory.text[:200]}".casefold().split()
        return len(words.intersection(own))

    chosen = []
    for memory in sorted(known, key=shared, reverse=True):
        room -= len(memory.topic) + min(len(memory.text), 160) + 45
        if room < 0:
            break
        chosen.append(memory)
    return chosen
