"""Listing and dropping the requests about how to work that digests have noticed."""

from dataclasses import dataclass
from datetime import datetime

from engram_core.app import changes, lookup
from engram_core.app.core import Core
from engram_core.app.results import time_of
from engram_core.errors import WrongState
from engram_core.memories import gate
from engram_core.model.plain import Place, RequestTally
from engram_core.model.policy import THE_USER
from engram_core.store import identity, projects, requests
from engram_core.store.request_tallies import request_tallies


@dataclass(frozen=True)
class RequestInfo:
    id: str
    topic: str
    text: str
    quote: str  # the user's words, the last time
    sessions: int  # how many made it
    state: str  # candidate, repeated, dropped, or ruled: a preference on its topic speaks for it
    time: datetime | None


def list_requests(core: Core, place: Place) -> list[RequestInfo]:
    """Returns the project's requests, the most often made first."""
    project = identity.find(core.db, place)
    if project in projects.hidden(core.db):
        return []
    return [_info_of(tally) for tally in request_tallies(core.db, project)]


def drop(core: Core, typed_id: str) -> RequestInfo:
    """Keeps a request out of every brief, however often it is made again."""
    db = core.db
    with changes.changing(core, "drop", THE_USER):
        named = lookup.request(core, typed_id)
        if named.state == "retracted":
            raise WrongState(f"request {named.id} is retracted already")
        for asking in requests.on_topic(db, named.project, named.topic):
            if asking.state == "active":
                gate.drop_request(db, asking)
        by_topic = {tally["topic"]: tally for tally in request_tallies(db, named.project)}
        return _info_of(by_topic[named.topic])


def _info_of(tally: RequestTally) -> RequestInfo:
    return RequestInfo(
        id=tally["id"],
        topic=tally["topic"],
        text=tally["text"],
        quote=tally["quote"],
        sessions=tally["sessions"],
        state=tally["state"],
        time=time_of(tally["time"]),
    )
