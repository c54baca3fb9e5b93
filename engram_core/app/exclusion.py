"""Switches Engram off and on for one project."""

import os
import shlex
from dataclasses import dataclass
from typing import get_args

from engram_core.app import remote_changes
from engram_core.app.core import Core
from engram_core.app.cued_folders import publish_cued_folders
from engram_core.app.forget import withdraw
from engram_core.app.forms import prune_answers
from engram_core.brief.publish import publish_everywhere
from engram_core.errors import Invalid, SwitchedOff, WrongState
from engram_core.memories import gate
from engram_core.memories.merge import merge_pending
from engram_core.model.memory import Entity
from engram_core.model.plain import Place
from engram_core.store import exclusion_periods, identity, placement, projects, spool
from engram_core.store.database import transaction


@dataclass(frozen=True)
class Switched:
    project: str  # its name
    folder: str
    excluded: bool
    is_home_folder: bool  # excluding that covers only the sessions that run in it directly
    warnings: list[str]  # where the wiki could not follow


def set_excluded(core: Core, place: Place, excluded: bool) -> Switched:
    db = core.db
    folder = place["root"]
    if not folder:
        raise Invalid(f"{place['name']} has no folder on this device", "give the folder of a project")
    spool.drain(db)  # events that wait there belong to the time before the switch
    with transaction(db):
        if not identity.is_excluded(db, place):
            identity.register(db, place)
        # First, so that all that belongs to this folder is switched.
        merged = merge_pending(db)
        remote_changes.follow(core)
        with exclusion_periods.noting_switches(db):
            project = projects.set_excluded(db, place, excluded)
        if not excluded:
            _require_no_excluded_parent(core, place)
            merged |= _catch_up_with_other_devices(core)
        publish_everywhere(db, project, *merged)
        publish_cued_folders(core)
        projects.write_exclusion_markers(db)
    prune_answers(core)
    is_home_folder = folder == os.path.realpath(os.path.expanduser("~"))
    return Switched(place["name"], folder, excluded, is_home_folder, warnings=withdraw(core))


def _catch_up_with_other_devices(core: Core) -> set[str]:
    """Carries out the merges and moves that an exclusion has held up, and returns the projects involved."""
    involved = merge_pending(core.db)
    for entity in get_args(Entity):
        for entity_id, project in placement.held_back(core.db, entity).items():
            gate.set_row(core.db, entity, entity_id, {"project": project})
            involved.add(project)
    remote_changes.follow(core)
    projects.release_empty_successors(core.db)
    remote_changes.remove_emptied_projects(core)
    return involved


def _require_no_excluded_parent(core: Core, place: Place) -> None:
    parent = identity.excluded_by(core.db, place)
    if parent:
        cause = f"{place['root']} is inside the excluded {parent}"
        raise WrongState(cause, f"run `engram include {shlex.quote(parent)}`")


def require_on_at(core: Core, place: Place) -> None:
    """Raises SwitchedOff if the user has switched Engram off, altogether or for this place."""
    if core.settings.off or identity.is_excluded(core.db, place):
        raise SwitchedOff(f"the user has switched Engram off for {place['root']}")
