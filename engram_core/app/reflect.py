"""Gathers the evidence from which /reflect proposes rules: what the user keeps saying, and preferences."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from engram_core.app.core import Core
from engram_core.app.results import MemoryInfo, memory_of, time_of
from engram_core.app.wiki import update_patterns
from engram_core.errors import SwitchedOff, Unavailable
from engram_core.model.plain import Place
from engram_core.patterns import themes
from engram_core.store import identity, memories, projects, requests, sightings
from engram_core.store.connection import Connection
from engram_core.store.request_tallies import request_tallies

_MOST_PREFERENCES = 30  # of the project's, and as many of the global ones
_MOST_CORRECTIONS = 200
_MOST_REQUESTS = 200
_GLOBAL = ""  # in place of a project's id


@dataclass(frozen=True)
class Correction:
    session: str  # its id
    time: datetime | None
    text: str
    request: str = ""  # where a digest took these words for a request about how to work, its wording of that


@dataclass(frozen=True)
class Reflection:
    repeated: list[list[Correction]]  # groups that say the same in several sessions, the largest first
    other_corrections: list[Correction]
    preferences: list[MemoryInfo]


class _Remark(NamedTuple):
    session: str
    time: float
    text: str
    request: str = ""
    topic: str = ""  # the request's


def reflect(core: Core, place: Place) -> Reflection:
    core.copy_store_if_read_only()
    db = core.db
    if identity.is_excluded(db, place):
        raise SwitchedOff(f"{place['root']} is excluded", "run `engram include` there first")
    update_patterns(core, also_open=True)

    project = identity.find(db, place)
    repeated = []
    others = []
    for group in _by_meaning(core, _remarks(db, project)):
        if _session_count(group) > 1:
            repeated.append(group)
        else:
            others += group
    repeated.sort(key=_session_count, reverse=True)

    own_preferences = memories.newest(db, project, "preference", _MOST_PREFERENCES)
    global_preferences = memories.newest(db, _GLOBAL, "preference", _MOST_PREFERENCES)
    project_names = projects.names(db)
    return Reflection(
        repeated=[_newest_first(group) for group in repeated],
        other_corrections=_newest_first(others),
        preferences=[memory_of(memory, project_names) for memory in own_preferences + global_preferences],
    )


def _remarks(db: Connection, project: str) -> list[_Remark]:
    """Returns the requests that are neither dropped nor rules yet, and the other corrections."""
    open_topics = {
        tally["topic"]
        for tally in request_tallies(db, project)
        if tally["state"] in ("repeated", "candidate")
    }
    askings = [asking for asking in requests.of_project(db, project) if asking.state in ("active", "dropped")]
    remarks = [
        _Remark(asking.session, asking.time, asking.quote or asking.text, asking.text, asking.topic)
        for asking in askings
        if asking.topic in open_topics
    ][-_MOST_REQUESTS:]

    quotes_by_session = defaultdict(list)
    for asking in askings:
        if asking.quote:
            quotes_by_session[asking.session].append(asking.quote.casefold())
    for session, step in sightings.latest_corrections(db, project, _MOST_CORRECTIONS):
        if not any(quote in step.target.casefold() for quote in quotes_by_session[session]):
            remarks.append(_Remark(session, step.time, step.target))
    return remarks


def _by_meaning(core: Core, remarks: list[_Remark]) -> list[list[_Remark]]:
    """Groups the remarks. The digests have already done so for requests, by giving each a topic."""
    by_topic = defaultdict(list)
    for position, remark in enumerate(remarks):
        by_topic[remark.topic].append(position)
    corrections = by_topic.pop("", [])
    likeness = _likeness(core, [remark.request or remark.text for remark in remarks])
    groups = themes.grouped(list(by_topic.values()), corrections, likeness)
    return [[remarks[position] for position in group] for group in groups]


def _likeness(core: Core, texts: list[str]) -> themes.Likeness:
    by_words = themes.by_words(texts)
    if not core.settings.semantic or not texts:
        return by_words
    from engram_core.search import semantic

    try:
        cosines = semantic.cosines(core.folder, core.settings.semantic_model, [*texts, *themes.UNRELATED])
    except Unavailable as error:  # the worker tells the user of this
        core.log.warning("reflect groups by words alone: %s", error)
        return by_words
    by_vectors = themes.by_vectors(cosines)
    return lambda one, other: max(by_words(one, other), by_vectors(one, other))


def _session_count(group: list[_Remark]) -> int:
    return len({remark.session for remark in group})


def _newest_first(remarks: list[_Remark]) -> list[Correction]:
    """Returns them without a session's repeats of the same words."""
    distinct = {(remark.session, remark.text): remark for remark in remarks}
    ordered = sorted(distinct.values(), key=lambda remark: remark.time, reverse=True)
    return [Correction(each.session, time_of(each.time), each.text, each.request) for each in ordered]
