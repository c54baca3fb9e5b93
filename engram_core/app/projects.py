"""Listing, renaming and merging projects, and counting what they hold."""

import os
from dataclasses import dataclass
from datetime import datetime

from engram_core import limits
from engram_core.app import changes, remote_changes, scope
from engram_core.app.core import Core
from engram_core.app.results import time_of
from engram_core.errors import Invalid, UnknownProject, WrongState
from engram_core.memories.merge import merge_pending
from engram_core.model.plain import Place
from engram_core.model.policy import THE_USER
from engram_core.store import projects, spool, totals, undo_marks
from engram_core.store.totals import Totals as Totals
from engram_core.system.notices import MERGE_OFFER
from engram_core.text.strings import one_line, storable


@dataclass(frozen=True)
class ProjectInfo:
    id: str
    name: str
    folder: str  # empty for one that is known only from another device
    sessions: int
    memories: int
    last_active: datetime | None
    excluded: bool


@dataclass(frozen=True)
class Renamed:
    id: str
    name: str


@dataclass(frozen=True)
class Merged:
    old_id: str
    old_name: str
    id: str
    name: str


def list_projects(core: Core) -> list[ProjectInfo]:
    """Returns every project, the most recently active first."""
    db = core.db
    names = projects.names(db)
    roots = projects.roots(db)
    last_active = projects.last_active(db)
    hidden = projects.hidden(db)
    session_counts = totals.sessions_by_project(db)
    memory_counts = totals.memories_by_project(db)
    return [
        ProjectInfo(
            id=project,
            name=names[project],
            folder=roots[project],
            sessions=session_counts.get(project, 0),
            memories=memory_counts.get(project, 0),
            last_active=time_of(last_active.get(project)),
            excluded=project in hidden,
        )
        for project in sorted(roots, key=lambda project: -last_active.get(project, 0))
    ]


def rename(core: Core, typed_project: str, typed_name: str) -> Renamed:
    """Gives a project the name that briefs and lists show. `undo` takes it back."""
    name = one_line(storable(typed_name))
    limits.check("the name", name, limits.LABEL)
    if not name:
        raise Invalid("the name is empty", "give one")
    name = core.redactor()(name)
    with changes.changing(core, "rename", THE_USER):
        project = scope.project_named(core, typed_project)
        undo_marks.add_rename(core.db, project, projects.names(core.db)[project], name)
        projects.rename(core.db, project, name)
    return Renamed(project, name)


def merge(core: Core, typed_old: str, typed_new: str) -> Merged:
    """Moves all of one project into another. This cannot be undone."""
    return merge_all(core, [typed_old], typed_new)[0]


def merge_all(core: Core, typed_olds: list[str], typed_new: str) -> list[Merged]:
    """Moves several projects into one: all of them, or none if one cannot be."""
    db = core.db
    spool.drain(db)  # an event that waits there may belong to an old one
    remote_changes.follow(core)
    with changes.changing(core, "merge", THE_USER):
        olds = {scope.project_named(core, typed): typed for typed in typed_olds}
        new = _merge_target(core, typed_new)
        if new in olds:
            raise Invalid(
                f"{olds[new]} and {typed_new} are one project already", "`engram projects` lists all"
            )
        if projects.hidden(db) & {*olds, new}:
            raise WrongState("one of them is excluded", "run `engram include` in its folder first")
        names = projects.names(db)
        for old in olds:
            projects.ask_merge(db, old, new)
        merge_pending(db)
        undo_marks.add_final(db, "merge")
    core.notices.clear(MERGE_OFFER)
    return [Merged(old, names[old], new, names[new]) for old in olds]


def _merge_target(core: Core, typed: str) -> str:
    """A folder that has had no session yet will do, as it may be where the old project was moved to."""
    try:
        return scope.project_named(core, typed)
    except UnknownProject:
        if not os.path.isdir(os.path.expanduser(typed)):
            raise
    return changes.project_to_write(core, scope.place_of(core, typed))


def stats(core: Core, place: Place | None) -> Totals:
    """Counts what the place's project holds, with the global memories."""
    return totals.of_scope(core.db, scope.project_at(core, place))
