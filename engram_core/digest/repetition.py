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
from engram_core.text.likeness import NEARLY_THE_SAME, likeness
from engram_core.text.strings import text_hash

_MOST_PER_DIGEST = 6
_LONGEST_TOPIC = 60
_LONGEST_TEXT = 200
_LONGEST_QUOTE = 400
_SHORTEST_PART_OF_A_QUOTE = 20
_ALIKE_GIVEN_ONE_QUOTE = 0.5


def note_requests(db: Connection, undigested: Undigested, reply: Reply, redact: Redactor) -> None:
    """Only the user's own words make a request."""
    for asked in (reply.requests or [])[:_MOST_PER_DIGEST]:
        turn = quotes.users_turn_with(asked.quote, undigested.turns)
        if turn:
            _note(db, undigested.session, asked, turn, redact)


def _note(db: Connection, session: Session, asked: Asked, turn: Turn, redact: Redactor) -> None:
    earlier = requests.of_project(db, session.project)
    text = clipped_line(asked.text, redact, _LONGEST_TEXT)
    quote = clipped_line(asked.quote, redact, _LONGEST_QUOTE)
    named_topic = topic_of(clipped_line(asked.topic, redact, _LONGEST_TOPIC))
    topic = _known_topic(earlier, text) or _likeliest_topic(earlier, named_topic, text, quote, turn)
    if not text or not topic or _renames_a_dropped_one(earlier, topic, quote):
        return
    source = gate.Provenance(
        origin=session.agent,
        time=turn.time,
        session=session.id,
        quote=quote,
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


def _likeliest_topic(earlier: list[WorkRequest], named_topic: str, text: str, quote: str, turn: Turn) -> str:
    """So are nearly the same words, except in one turn, which may well ask for two similar things."""
    of_other_turns = [request for request in earlier if f"turn:{turn.key}" not in request.evidence]
    alike = [request.topic for request in of_other_turns if request.topic and _is_alike(request, text, quote)]
    return named_topic if named_topic in alike or not alike else alike[0]


def _is_alike(request: WorkRequest, text: str, quote: str) -> bool:
    least = _ALIKE_GIVEN_ONE_QUOTE if _has_quote(request, quote) else NEARLY_THE_SAME
    return likeness(request.text, text) >= least


def _has_quote(request: WorkRequest, quote: str) -> bool:
    """The model may quote more or less of one sentence."""
    shorter, longer = sorted((request.quote, quote), key=len)
    if len(shorter) < _SHORTEST_PART_OF_A_QUOTE:
        return text_hash(shorter) == text_hash(longer)
    return quotes.holds(longer, shorter)


def _renames_a_dropped_one(earlier: list[WorkRequest], topic: str, quote: str) -> bool:
    """The words of a dropped request make no other, unless they have made that one before."""
    dropped = {request.topic for request in earlier if request.state == "dropped"}
    quoted = {request.topic for request in earlier if _has_quote(request, quote)}
    return topic not in dropped | quoted and bool(dropped & quoted)


def _stands_in_the_way(request: WorkRequest, topic: str, source: gate.Provenance) -> bool:
    """A session counts once, and what was forgotten returns only if the user asks again afterwards."""
    if request.state == "forgotten":
        return source.time <= request.time and not set(source.evidence).isdisjoint(request.evidence)
    return request.state != "retracted" and request.session == source.session and request.topic == topic
