"""Keeps the requests about how to work that a digest has noticed: one for each session and topic."""

from engram_core.digest import quotes
from engram_core.digest.reply import Asked, Reply
from engram_core.digest.undigested import Undigested
from engram_core.memories import gate
from engram_core.memories.wording import clipped_line
from engram_core.model.memory import topic_of, words_evidence
from engram_core.model.session import Session, Turn
from engram_core.model.work_request import WorkRequest
from engram_core.redaction.redactor import Redactor
from engram_core.store import requests
from engram_core.store.connection import Connection
from engram_core.text.strings import text_hash

_MOST_PER_DIGEST = 6
_LONGEST_TOPIC = 60
_LONGEST_TEXT = 200
_LONGEST_QUOTE = 400


def note_requests(db: Connection, undigested: Undigested, reply: Reply, redact: Redactor) -> None:
    """Only the user's own words make a request."""
    for asked in (reply.requests or [])[:_MOST_PER_DIGEST]:
        turn = quotes.users_turn_with(asked.quote, undigested.turns)
        if turn:
            _note(db, undigested.session, asked, turn, redact)


def _note(db: Connection, session: Session, asked: Asked, turn: Turn, redact: Redactor) -> None:
    earlier = requests.of_project(db, session.project)
    text = clipped_line(asked.text, redact, _LONGEST_TEXT)
    topic = _known_topic(earlier, text) or topic_of(clipped_line(asked.topic, redact, _LONGEST_TOPIC))
    if not text or not topic:
        return
    source = gate.Provenance(
        origin=session.agent,
        time=turn.time,
        session=session.id,
        quote=clipped_line(asked.quote, redact, _LONGEST_QUOTE),
        evidence=[f"turn:{turn.key}", words_evidence(asked.quote)],
    )
    if not any(_stands_in_the_way(request, topic, source) for request in earlier):
        gate.add_request(db, text, topic, session.project, source)


def _known_topic(earlier: list[WorkRequest], text: str) -> str:
    """The same words are the same request, whichever topic the model gives them this time."""
    for request in earlier:
        if request.topic and text_hash(request.text) == text_hash(text):
            return request.topic
    return ""


def _stands_in_the_way(request: WorkRequest, topic: str, source: gate.Provenance) -> bool:
    """A session counts once, and what was forgotten returns only if the user asks again afterwards."""
    if request.state == "forgotten":
        return source.time <= request.time and not set(source.evidence).isdisjoint(request.evidence)
    return request.state != "retracted" and request.session == source.session and request.topic == topic
