"""Finds a new memory's home from the folders that it arose in. `model.homes` says what a home is."""

import os
from collections.abc import Collection
from pathlib import PurePath

from engram_core.model import homes
from engram_core.model.memory import Memory
from engram_core.project import FOLDER_KEY, locate
from engram_core.store import changelog, origins, projects, sessions
from engram_core.store.connection import Connection


def of_new_memory(db: Connection, memory: Memory, folders: Collection[str]) -> str:
    """Returns nothing for a global memory, or if no folder is known. A session's own is the default."""
    if not memory.project:
        return ""
    session = sessions.find(db, memory.origin, memory.session) if memory.session else None
    if session is None or not session.root:
        return homes.joined(_home_at(db, memory.project, folder) for folder in folders)

    found = []
    for folder in folders or [session.root]:
        if _is_part_of(folder, session.root):
            found.append(_home_at(db, memory.project, session.root))
        else:
            found.append(homes.home_of(locate(folder)["keys"]))
    return homes.joined(found)


def _is_part_of(folder: str, root: str) -> bool:
    """Whether the folder is the root, or lies below it and is no repository or project of its own."""
    place = locate(folder)
    if root in (folder, place["root"]):
        return True
    return place["keys"][0].startswith(FOLDER_KEY) and PurePath(place["root"]).is_relative_to(root)


def _home_at(db: Connection, project: str, folder: str) -> str:
    """Returns the home at one of the project's own folders."""
    if not os.path.isdir(folder) and not origins.is_merged(db, project):
        folder = projects.root_of(db, project)  # a worktree is often removed as its session ends
        if not os.path.isdir(folder):
            return ""
    return homes.home_of(locate(folder)["keys"])


def folder_for_successor(db: Connection, old: Memory) -> str:
    """Returns where a memory that restates `old` arises: where that did, or else in the project's folder.

    The two differ after a merge, which leaves the project with the folder of any one of its parts.
    """
    history = changelog.history(db, old.id)
    for folder in origins.folders_of(db, old.project):
        if history and os.path.isdir(folder) and homes.is_from(history[0], locate(folder)["keys"]):
            return folder
    return projects.root_of(db, old.project)
