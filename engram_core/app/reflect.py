"""Gathers the evidence from which /reflect proposes rules: corrections and standing preferences."""

from dataclasses import dataclass
from datetime import datetime

from engram_core.app.core import Core
from engram_core.app.results import MemoryInfo, memory_of, time_of
from engram_core.app.wiki import update_patterns
from engram_core.errors import SwitchedOff
from engram_core.model.plain import Place
from engram_core.patterns import advice
from engram_core.store import identity, memories, projects

_MOST_PREFERENCES = 30  # of the project's, and as many of the global ones
_GLOBAL = ""  # in place of a project's id


@dataclass(frozen=True)
class Correction:
    session: str  # its id
    time: datetime | None
    text: str


@dataclass(frozen=True)
class Reflection:
    repeated: list[list[Correction]]  # groups of like corrections from several sessions, the largest first
    other_corrections: list[Correction]
    preferences: list[MemoryInfo]


def reflect(core: Core, place: Place) -> Reflection:
    db = core.db
    if identity.is_excluded(db, place):
        raise SwitchedOff(f"{place['root']} is excluded", "run `engram include` there first")
    update_patterns(core, also_open=True)

    project = identity.find(db, place)
    corrections = advice.corrections_by_theme(db, project)
    own_preferences = memories.newest(db, project, "preference", _MOST_PREFERENCES)
    global_preferences = memories.newest(db, _GLOBAL, "preference", _MOST_PREFERENCES)
    project_names = projects.names(db)
    return Reflection(
        repeated=[_corrections_of(group) for group in corrections.repeated],
        other_corrections=_corrections_of(corrections.others),
        preferences=[memory_of(memory, project_names) for memory in own_preferences + global_preferences],
    )


def _corrections_of(evidence: list[advice.Evidence]) -> list[Correction]:
    return [Correction(each.session, time_of(each.time), each.text) for each in evidence]
