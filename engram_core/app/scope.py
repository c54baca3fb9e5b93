"""Which project a request is about. `search --json` imports this.

A use case takes a `Place`. Where it can also cover every project, None stands for that.
"""

from __future__ import annotations

import os

from engram_core import project
from engram_core.errors import AmbiguousProject, Invalid, UnknownProject
from engram_core.store import identity, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.app.core import Core
    from engram_core.model.plain import Place

_SHORTEST_ID = 4


def place_of(core: Core, typed: str | None) -> Place:
    """Returns the place for a folder, a project's name or the start of its id. None is the current folder.

    A folder that is gone still names the project that was recorded there.
    """
    path = os.path.abspath(os.path.expanduser(typed or "."))
    if os.path.isdir(path):
        return project.locate(path)
    if typed and _matching_name_or_id(core, typed):
        return place_of_project(core, project_named(core, typed))
    is_a_path = not typed or os.path.basename(typed) != typed
    place = project.locate(path)
    # A mistyped name is a path inside the current repository, and must not pass for that repository.
    if (
        not os.path.exists(path)
        and (is_a_path or place["root"] == path)
        and identity.is_known(core.db, place)
    ):
        return place
    raise Invalid(
        f"{path} is not a folder", "give a project's folder, or a name or id from `engram projects`"
    )


def place_of_session(core: Core) -> Place:
    """Returns where the Claude Code session that runs this command is at work, or else the current place."""
    from engram_core.agents import CLAUDE_CODE
    from engram_core.store import at_work

    here = place_of(core, None)
    if identity.is_excluded(core.db, here):
        return here
    return at_work.place_of(core.db, CLAUDE_CODE, os.environ.get("CLAUDE_CODE_SESSION_ID", ""), here)


def at_folder(folder: str) -> Place:
    """Returns the place of a folder, given by its absolute path."""
    return project.locate(folder)


def afresh(place: Place) -> Place:
    """Returns the place as it is now, for a process that runs for long: its branch may have changed."""
    if "project" in place:
        return place
    return project.locate(place["root"])


def place_of_project(core: Core, project_id: str) -> Place:
    """Returns the place of a known project, which may have no folder on this device."""
    from engram_core.store import projects

    root = projects.root_of(core.db, project_id)
    if os.path.isdir(root):
        place = project.locate(root)
        if identity.find(core.db, place) == project_id:
            return place
    name = index.project_names(core.db)[project_id]
    return {"project": project_id, "keys": [], "name": name, "root": root, "branch": "", "head": ""}


def project_at(core: Core, place: Place | None) -> str | None:
    """Returns the id of the place's project, or None for every project."""
    if place is None:
        return None
    return identity.find(core.db, place)


def project_named(core: Core, typed: str) -> str:
    """Returns the id of the one known project that has this name, this start of an id, or this folder."""
    matches = _matching_name_or_id(core, typed) or _matching_folder(core, typed)
    if not matches:
        raise UnknownProject(typed)
    if len(matches) > 1:
        raise AmbiguousProject(typed, len(matches))
    return matches[0]


def _matching_name_or_id(core: Core, typed: str) -> list[str]:
    names = index.project_names(core.db)
    by_name = [project_id for project_id, name in names.items() if name.casefold() == typed.casefold()]
    if by_name or len(typed) < _SHORTEST_ID:
        return by_name
    return [project_id for project_id in names if project_id.startswith(typed)]


def _matching_folder(core: Core, typed: str) -> list[str]:
    from engram_core.store import projects

    path = os.path.realpath(os.path.expanduser(typed))
    by_root = [project_id for project_id, root in projects.roots(core.db).items() if root in (typed, path)]
    if by_root or not os.path.isdir(path):
        return by_root
    place = project.locate(path)
    if identity.is_known(core.db, place):
        return [identity.find(core.db, place)]
    return []
