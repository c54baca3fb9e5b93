"""Recognises a place whose keys no project has: by another spelling of its remote, or as a listed worktree.

This reads files that hooks otherwise leave alone, so they import it only when there is something to compare.
"""

from __future__ import annotations

from engram_core import addresses
from engram_core.project import REMOTE_KEY, REPOSITORY_KEY
from engram_core.system import worktrees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection


def with_same_address(db: Connection, place: Place, remote_key: str, candidates: list[str]) -> list[str]:
    """Returns those of the stored remote keys that lead where the place's remote does."""
    own = addresses.of_remote(remote_key.removeprefix(REMOTE_KEY), _common_folders(place["keys"]))
    return [key for key in candidates if own & addresses_of(db, key)]


def addresses_of(db: Connection, remote_key: str) -> set[str]:
    query = "SELECT key FROM project_keys WHERE project = (SELECT project FROM project_keys WHERE key = ?)"
    clones = _common_folders([key for (key,) in db.execute(query, (remote_key,))])
    return addresses.of_remote(remote_key.removeprefix(REMOTE_KEY), clones)


def projects_listing(db: Connection, folder: str) -> list[str]:
    """Returns the projects with a repository that lists the folder as one of its worktrees."""
    query = "SELECT key, project FROM project_keys WHERE key GLOB ? ORDER BY key"
    rows = db.execute(query, (f"{REPOSITORY_KEY}*",)).fetchall()
    return [
        project for key, project in rows if worktrees.listed_top(key.removeprefix(REPOSITORY_KEY), folder)
    ]


def _common_folders(keys: list[str]) -> list[str]:
    return [key.removeprefix(REPOSITORY_KEY) for key in keys if key.startswith(REPOSITORY_KEY)]
