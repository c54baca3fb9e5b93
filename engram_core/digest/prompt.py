"""Builds the one request of a digest, within its size limits: the background, and then the transcript."""

import json
from dataclasses import dataclass

from engram_core.digest.background import render_background
from engram_core.digest.fitting import ROOM_FOR_THE_AGENT, fit_transcript, size_in_json
from engram_core.digest.known import Known, known_to_show
from engram_core.digest.lines import speaker_name
from engram_core.digest.reply import SCHEMA
from engram_core.digest.undigested import Undigested
from engram_core.llm.protocol import Request
from engram_core.redaction.redactor import Redactor
from engram_core.settings import Settings
from engram_core.store.connection import Connection
from engram_core.text.rendering import render

# In characters. A request passes the usual size only to make room for the human's words.
USUAL_SIZE = 20_000
LARGEST_SIZE = 60_000
_ADDED_BY_CLIENT = 2_500  # Claude Code's own wrapping of a request


@dataclass(frozen=True)
class Prompt:
    request: Request
    shown: frozenset[str]  # the ids of all that is known in the request, which alone the reply may name


def build_prompt(db: Connection, settings: Settings, undigested: Undigested, redact: Redactor) -> Prompt:
    system = render("digest/system.j2", speaker=speaker_name(undigested))

    def background_with(known: Known) -> str:
        # Redacted again, as a pattern may have been added to `redact_patterns` since its parts were stored.
        return redact(render_background(db, settings, undigested, known))

    room_for_known = USUAL_SIZE - ROOM_FOR_THE_AGENT - _overhead(system, background_with(Known()))
    known = known_to_show(db, undigested, room_for_known)
    background = background_with(known)
    overhead = _overhead(system, background)
    transcript = fit_transcript(
        undigested, usual_size=USUAL_SIZE - overhead, largest_size=LARGEST_SIZE - overhead
    )
    return Prompt(
        request=_request(system, background, transcript),
        shown=known.ids,
    )


def request_size(request: Request) -> int:
    """Returns how many characters the request takes as it travels, in JSON."""
    return size_in_json(request.system) + size_in_json(request.prompt) + len(json.dumps(request.schema))


def _overhead(system: str, background: str) -> int:
    """Returns the characters that a request takes without its transcript."""
    return request_size(_request(system, background, transcript="")) + _ADDED_BY_CLIENT


def _request(system: str, background: str, transcript: str) -> Request:
    prompt = render("digest/request.j2", context=background, transcript=transcript)
    return Request(system=system, prompt=prompt, schema=SCHEMA)
