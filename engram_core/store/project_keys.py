"""Which projects have a place's keys, and when a stronger key denies a match. Hooks import this."""

from __future__ import annotations

import os

from engram_core.project import (
    BIRTHMARK_KEY,
    FOLDER_KEY,
    MARKER_KEY,
    REMOTE_KEY,
    REPOSITORY_KEY,
)
from engram_core.text.strings import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection

PATH_KEYS = (REPOSITORY_KEY, FOLDER_KEY)
# In `merged`, for a further spelling of a project's remote. Sync sends it only once another device has:
# one on 0.6.1 may hold an excluded project under that spelling, and would merge it into this one.
UNSENT_SPELLING = 2


def matching_projects(db: Connection, place: Place) -> list[str]:
    """Returns the project of each key that has one, that of the strongest key first."""
    if "project" in place:
        return [place["project"]]
    if "checkout" in place:
        return _projects_of_gone_folder(db, place)
    return _projects_with_keys(db, place)


def _projects_with_keys(db: Connection, place: Place) -> list[str]:
    projects = []
    for key in identifying_keys(place):
        row = db.execute("SELECT project FROM project_keys WHERE key = ?", (key,)).fetchone()
        if row is None:
            if key.startswith(REMOTE_KEY):
                projects += owners(db, spellings_to_join(db, place)[:1], REMOTE_KEY)
            continue
        (project,) = row
        if not _is_contradicted(db, project, key, place):
            projects.append(project)
    return projects


def _projects_of_gone_folder(db: Connection, place: Place) -> list[str]:
    """It stays with the project that it was recorded under. Only the user joins that with its checkout's."""
    own_key = place["keys"][-1]
    for project in owners(db, [own_key], FOLDER_KEY):
        if not _is_contradicted(db, project, own_key, place):
            return [project]
    if place["checkout"]:
        return _projects_with_keys(db, place)
    from engram_core.store import first_sight

    return first_sight.projects_listing(db, place["root"])[:1]


def other_spellings(db: Connection, place: Place) -> list[str]:
    """Returns the stored remote keys with the same address as the place's remote, if that is new here."""
    remote = next((key for key in place["keys"] if key.startswith(REMOTE_KEY)), "")
    if not remote or owners(db, [remote], REMOTE_KEY):
        return []
    # Every spelling ends in the repository's name, so most new remotes need no closer look.
    ending = "/" + remote.rpartition("/")[2]
    query = """
        SELECT key FROM project_keys JOIN projects ON projects.id = project
        WHERE key GLOB 'remote:*' AND substr(key, -length(?1)) = ?1 ORDER BY excluded DESC, key
    """
    candidates = [key for (key,) in db.execute(query, (ending,))]
    if not candidates:
        return []
    from engram_core.store import first_sight

    return first_sight.with_same_address(db, place, remote, candidates)


def spellings_to_join(db: Connection, place: Place) -> list[str]:
    """Returns the `other_spellings` whose project may take the place, the clone's own project's first.

    One that is between two remotes may not, as it is yet to be parted by them.
    """
    query = """
        SELECT 1 FROM project_keys JOIN remote_changes USING (project) WHERE key = ? AND moved_to = ''
    """
    settled = [key for key in other_spellings(db, place) if not db.execute(query, (key,)).fetchone()]
    own = owners(db, place["keys"], BIRTHMARK_KEY)
    return sorted(settled, key=lambda key: owners(db, [key], REMOTE_KEY) != own)


def add_spelling(db: Connection, place: Place) -> None:
    """Gives a new spelling of a known remote to that remote's project, and to the team rules set there.

    The project then keeps both keys, as after a merge.
    """
    remote = place["keys"][0]
    if not remote.startswith(REMOTE_KEY):
        return
    for known in spellings_to_join(db, place)[:1]:
        db.execute("UPDATE project_keys SET merged = max(merged, 1) WHERE key = ?", (known,))
        statement = """
            INSERT INTO project_keys (key, project, merged)
            SELECT ?, project, ? FROM project_keys WHERE key = ?
        """
        db.execute(statement, (remote, UNSENT_SPELLING, known))
        statement = "INSERT OR IGNORE INTO rule_homes SELECT channel, ?, until FROM rule_homes WHERE home = ?"
        db.execute(statement, (fingerprint(remote), fingerprint(known)))


def identifying_keys(place: Place) -> list[str]:
    """Returns the place's keys. A marker parts a clone from its remote, which other clones go on sharing."""
    if place["keys"][0].startswith(MARKER_KEY):
        return [key for key in place["keys"] if not key.startswith(REMOTE_KEY)]
    return place["keys"]


def _is_contradicted(db: Connection, project: str, matching_key: str, place: Place) -> bool:
    """Returns whether a stronger key denies the match, as when another repository is put at an old path."""
    only_path_matches = matching_key.startswith(PATH_KEYS)
    if only_path_matches and is_another_repository(db, project, place):
        return True

    strongest = place["keys"][0]
    if matching_key == strongest or not strongest.startswith((MARKER_KEY, REMOTE_KEY)):
        return False
    kind = MARKER_KEY if strongest.startswith(MARKER_KEY) else REMOTE_KEY
    projects_keys = keys_of(db, project, kind)
    if strongest in projects_keys:
        return False
    # The project has another marker or remote. That settles it, unless this very clone changed its remote.
    has_changed_remote = kind == REMOTE_KEY and matching_key.startswith(BIRTHMARK_KEY)
    if projects_keys and not has_changed_remote:
        return True
    # This clone has been given a name of its own. It takes the memory along unless others still use it.
    return has_other_clones(db, project, place)


def is_another_repository(db: Connection, project: str, place: Place) -> bool:
    """Returns whether git created the place's repository at another time than any of the project's."""
    created_here = _creation_times(place["keys"])
    created_there = _creation_times(keys_of(db, project, BIRTHMARK_KEY))
    if not created_here or not created_there:
        return False
    return created_here.isdisjoint(created_there)


def _creation_times(keys: list[str]) -> set[str]:
    """Returns the time in each birthmark, which is its last part."""
    return {key.rpartition(":")[2] for key in keys if key.startswith(BIRTHMARK_KEY)}


def has_other_clones(db: Connection, project: str, place: Place) -> bool:
    """Returns whether the project has a repository besides the place's that still exists."""
    others = [key for key in keys_of(db, project, REPOSITORY_KEY) if key not in place["keys"]]
    return any(os.path.isdir(key.removeprefix(REPOSITORY_KEY)) for key in others)


def is_clone_of(db: Connection, place: Place, project: str) -> bool:
    """Returns whether the place's very repository has been seen as part of the project."""
    return project in owners(db, place["keys"], BIRTHMARK_KEY)


def owners(db: Connection, keys: list[str], kind: str) -> list[str]:
    """Returns the projects that have those of the keys that are of this kind."""
    query = "SELECT project FROM project_keys WHERE key = ?"
    found = []
    for key in keys:
        if key.startswith(kind):
            found += [project for (project,) in db.execute(query, (key,))]
    return found


def keys_of(db: Connection, project: str, kind: str) -> list[str]:
    rows = db.execute("SELECT key FROM project_keys WHERE project = ?", (project,))
    return [key for (key,) in rows if key.startswith(kind)]


def remotes_of(db: Connection, project: str) -> list[str]:
    return keys_of(db, project, REMOTE_KEY)


def unused_id(db: Connection, strongest_key: str) -> str:
    """Returns an id for a new project. The default may belong to one that had this path or remote before."""
    project = fingerprint(strongest_key)
    query = "SELECT 1 FROM projects WHERE id = :id UNION ALL SELECT 1 FROM project_aliases WHERE theirs = :id"
    while db.execute(query, {"id": project}).fetchone():
        project = fingerprint(project)
    return project
