"""Finds the project that a place belongs to, by the place's keys. Hooks import this.

`engram_core.project` explains the kinds of key. A project collects the keys of every place that it was seen
at, so it is still found after its folder is renamed, or in a second clone.

A place can also name its project outright, which reaches a project that has no folder on this machine.
"""

from __future__ import annotations

import os

from engram_core.project import (
    BIRTHMARK_KEY,
    FOLDER_KEY,
    MARKER_KEY,
    REMOTE_KEY,
    REPOSITORY_KEY,
    default_id,
    locate,
)
from engram_core.store import event_files
from engram_core.text.strings import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection

_PATH_KEYS = (REPOSITORY_KEY, FOLDER_KEY)


def find(db: Connection | None, place: Place) -> str:
    """Returns the id of the place's project, or the id that it would be given."""
    if "project" in place:
        return place["project"]
    if db is None:
        return default_id(place)
    matches = _matching_projects(db, place)
    return matches[0] if matches else unused_id(db, place["keys"][0])


def is_known(db: Connection, place: Place) -> bool:
    return bool(_matching_projects(db, place))


def register(db: Connection, place: Place) -> str:
    """Returns the id of the place's project, which is added if it is new, and stores the place's keys."""
    if "project" in place:
        return place["project"]
    matches = _matching_projects(db, place)
    project = matches[0] if matches else unused_id(db, place["keys"][0])
    # A project that came by sync has no root until it is seen here.
    db.execute(
        "INSERT INTO projects (id, name, root) VALUES (?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET root = excluded.root WHERE root = ''",
        (project, place["name"], place["root"]),
    )
    _note_unknown_remote(db, place)
    for match in dict.fromkeys(matches):
        has_left = _note_remote_change(db, match, place)
        if match != project and not has_left:
            _merge_if_abandoned(db, match, project, place)
    _drop_replaced_remotes(db, project, place)
    db.executemany(
        "INSERT INTO project_keys (key, project) VALUES (?, ?) ON CONFLICT (key) DO UPDATE"
        " SET project = excluded.project WHERE project != excluded.project",
        [(key, project) for key in _identifying_keys(place)],
    )
    return project


def is_clone_of(db: Connection, place: Place, project: str) -> bool:
    """Returns whether the place's very repository has been seen as part of the project."""
    return project in _owners(db, place["keys"], BIRTHMARK_KEY)


def _note_unknown_remote(db: Connection, place: Place) -> None:
    """A clone's new remote that no project has yet may be a new address of the same repository."""
    new_key = place["keys"][0]
    if not new_key.startswith(REMOTE_KEY) or _owners(db, [new_key], REMOTE_KEY):
        return
    for project in _owners(db, place["keys"], BIRTHMARK_KEY):
        relate_remotes(db, project, new_key)


def relate_remotes(db: Connection, project: str, new_key: str) -> None:
    """Records that a remote has followed on from the project's, and from those that these followed."""
    statement = """
        INSERT OR IGNORE INTO related_remotes (old_key, new_key)
        SELECT ?1, ?2 UNION SELECT old_key, ?2 FROM related_remotes WHERE new_key = ?1
    """
    db.executemany(statement, [(key, new_key) for key in remotes_of(db, project)])


def remotes_of(db: Connection, project: str) -> list[str]:
    return _keys_of(db, project, REMOTE_KEY)


def _note_remote_change(db: Connection, project: str, place: Place) -> bool:
    """Returns whether the place has left the project's remote for another, and if so notes that.

    `app.remote_changes` then moves it. Other devices may know the project by the same id, and not follow.
    Until then the project *borrows* a remote that is new here. Sync neither sends that nor matches by it.
    """
    new_key = place["keys"][0]
    old_keys = remotes_of(db, project)
    if new_key in old_keys:  # so any move away from it is off
        statement = "DELETE FROM remote_changes WHERE project = ? AND old_key = ? AND moved_to = ''"
        db.execute(statement, (project, new_key))
        return False
    if not new_key.startswith(REMOTE_KEY) or _keys_of(db, project, MARKER_KEY):
        return False
    if not old_keys:
        # An id that was made from a path is the same on each device that has that path.
        path_ids = [fingerprint(key) for key in place["keys"] if key.startswith(_PATH_KEYS)]
        if project not in path_ids or _owners(db, [new_key], REMOTE_KEY):
            return False
        old_keys = [""]
    if _has_other_clones(db, project, place) or _is_held_together(db, project, old_keys):
        return False
    # A remote that it was only waiting to move to has never been the project's own.
    query = "SELECT new_key FROM remote_changes WHERE project = ? AND moved_to = ''"
    borrowed = [key for (key,) in db.execute(query, (project,))]
    statement = "INSERT OR REPLACE INTO remote_changes (project, old_key, new_key) VALUES (?, ?, ?)"
    db.executemany(statement, [(project, key, new_key) for key in old_keys if key not in borrowed])
    db.execute("UPDATE remote_changes SET new_key = ?, moved_to = '' WHERE project = ?", (new_key, project))
    return True


def _is_held_together(db: Connection, project: str, remotes: list[str]) -> bool:
    """Returns whether the user has merged it with another remote's project, or maybe another device's."""
    if not db.execute("SELECT 1 FROM project_keys WHERE project = ? AND merged", (project,)).fetchone():
        return False
    return len(remotes) > 1 or bool(other_devices(db))


def other_devices(db: Connection) -> dict[str, str]:
    """Returns the names of the user's other devices, by id. Those of a target that was left count too."""
    query = """
        SELECT id, name FROM devices
        WHERE channel = '' OR channel IN (SELECT id FROM channels WHERE project = '') ORDER BY time
    """
    return dict(db.execute(query))


def _merge_if_abandoned(db: Connection, earlier: str, project: str, place: Place) -> None:
    """Asks the worker to move a repository's memory over, once it has a known project's remote or marker.

    Its earlier project stays if that has a marker of its own, or other clones still use it. Only a marker
    says that a project with another remote is the same.
    """
    if remotes_of(db, earlier) and not place["keys"][0].startswith(MARKER_KEY):
        return
    if _keys_of(db, earlier, MARKER_KEY) or _has_other_clones(db, earlier, place):
        return
    db.execute("UPDATE projects SET merge_into = ? WHERE id = ?", (project, earlier))


def _drop_replaced_remotes(db: Connection, project: str, place: Place) -> None:
    """A starter's address, once replaced, must not draw the next clone of that starter into the project."""
    strongest = place["keys"][0]
    if not strongest.startswith(REMOTE_KEY) or _keys_of(db, project, MARKER_KEY):
        return
    for key in remotes_of(db, project):
        if key != strongest:
            db.execute("DELETE FROM project_keys WHERE key = ? AND NOT merged", (key,))


def is_excluded(db: Connection, place: Place) -> bool:
    return bool(excluded_by(db, place))


def excluded_by(db: Connection, place: Place) -> str:
    """Returns the excluded folder that covers this place, or "" if there is none.

    A worktree is excluded with its repository, wherever it stands.
    """
    if not db.execute("SELECT 1 FROM projects WHERE excluded").fetchone():
        return ""
    if excluded_projects_at(db, place):
        return place["root"]

    folders = [place["root"]]
    for key in place["keys"]:
        if key.startswith(REPOSITORY_KEY):
            folders.append(key.removeprefix(REPOSITORY_KEY))
    for project in _matching_projects(db, place):
        folders += [root for (root,) in db.execute("SELECT root FROM projects WHERE id = ?", (project,))]

    for excluded_folder, project in excluded_folders(db).items():
        is_inside = any(folder.startswith(excluded_folder + os.sep) for folder in folders)
        if is_inside and not has_another_repository(db, excluded_folder, project):
            return excluded_folder
    return _excluded_repository_around(db, place["root"])


def excluded_projects_at(db: Connection, place: Place) -> list[str]:
    """Returns the excluded projects that the place is a clone of, whatever remote or marker it has now."""
    candidates = _matching_projects(db, place)
    known_as = _owners(db, place["keys"], BIRTHMARK_KEY)
    candidates += known_as or _owners(db, place["keys"], REMOTE_KEY)
    query = """
        SELECT id FROM projects WHERE excluded AND (id = :id OR id IN (
            SELECT project FROM project_successors JOIN projects new ON new.id = successor
            WHERE successor = :id AND new.root = ''
        ))
    """
    found = []
    for candidate in dict.fromkeys(candidates):
        found += [project for (project,) in db.execute(query, {"id": candidate})]
    return found


def excluded_folders(db: Connection) -> dict[str, str]:
    """Returns each folder in which an excluded project has been seen, with that project."""
    folders = {}
    for project, root in db.execute("SELECT id, root FROM projects WHERE excluded").fetchall():
        folders[root] = project
        for key in _keys_of(db, project, FOLDER_KEY):
            folders[key.removeprefix(FOLDER_KEY)] = project
    folders.pop("", None)
    folders.pop(_home(), None)  # excluding the home folder does not exclude every project in it
    return folders


def has_another_repository(db: Connection, folder: str, excluded_project: str) -> bool:
    """Returns whether a repository that is not excluded now stands where an excluded one stood."""
    place = locate(folder)
    if place["root"] != folder or not _is_another_repository(db, excluded_project, place):
        return False
    return not excluded_projects_at(db, place)


def _excluded_repository_around(db: Connection, folder: str) -> str:
    """Returns the root of an excluded repository that holds the folder. It may have been moved just now."""
    while True:
        parent = os.path.dirname(folder)
        if parent in (folder, _home()):
            return ""
        outer = locate(parent)
        is_plain_folder = outer["keys"][0].startswith(FOLDER_KEY)
        if is_plain_folder or len(outer["root"]) >= len(folder):
            return ""
        if excluded_projects_at(db, outer):
            return outer["root"]
        folder = outer["root"]


def note_excluded_place(db: Connection, place: Place) -> None:
    """Has an exclusion cover a new clone, path or remote. The clone moves only once it is included."""
    projects = excluded_projects_at(db, place)
    if not projects:
        return
    project = projects[0]
    if is_clone_of(db, place, project) and not remotes_of(db, project):
        _note_remote_change(db, project, place)
    if _add_unowned_keys(db, project, _identifying_keys(place)):
        write_exclusion_marker(db, project)


def write_exclusion_marker(db: Connection, project: str) -> None:
    """Writes all that identifies an excluded project to a file that outlasts the store."""
    name, root = db.execute("SELECT name, root FROM projects WHERE id = ?", (project,)).fetchone()
    keys = _keys_of(db, project, "")
    for successor in _successors_without_folder(db, project):
        keys += remotes_of(db, successor)
    place: Place = {"project": project, "keys": keys, "name": name, "root": root, "branch": "", "head": ""}
    event_files.write_exclusion_marker(db.folder, project, place)


def exclude_again(db: Connection, marked: Place) -> None:
    """Applies an exclusion's marker to a store that is new, or older than the marker."""
    if "project" in marked:
        keys = marked["keys"]
        project = marked["project"]
    else:  # as 0.7 and earlier wrote it
        keys = _identifying_keys(marked)
        project = unused_id(db, keys[0])
    # A repository's path may have belonged to another one in the older store.
    telling_keys = [key for key in keys if not key.startswith(_PATH_KEYS)] or keys
    owners = _owners(db, telling_keys, "")
    successors = [successor for owner in owners for successor in _successors_without_folder(db, owner)]
    projects = [owner for owner in owners if owner not in successors] or [project]
    db.executemany(
        "INSERT INTO projects (id, name, root, excluded) VALUES (?, ?, ?, 1) ON CONFLICT (id)"
        " DO UPDATE SET excluded = 1, root = coalesce(nullif(root, ''), excluded.root)",
        [(each, marked["name"], marked["root"]) for each in projects],
    )
    _add_unowned_keys(db, projects[0], keys)
    db.execute("INSERT INTO index_due SELECT source, ref FROM documents")  # some are to be hidden


def _add_unowned_keys(db: Connection, project: str, keys: list[str]) -> bool:
    """Gives an excluded project the keys that no project has. Returns whether there were any.

    A further remote goes to a successor, as other devices may know it as another repository's.
    """
    unowned = [key for key in keys if not _owners(db, [key], "")]
    for key in unowned:
        if key.startswith(REMOTE_KEY) and remotes_of(db, project):
            add_successor(db, project, add_project_for(db, key))
        else:
            db.execute("INSERT OR IGNORE INTO project_keys (key, project) VALUES (?, ?)", (key, project))
    return bool(unowned)


def add_project_for(db: Connection, remote_key: str) -> str:
    """Adds a project, as yet without a folder, for a clone's new remote. Returns its id."""
    project = unused_id(db, remote_key)
    name = remote_key.rpartition("/")[2]
    db.execute("INSERT INTO projects (id, name) VALUES (?, ?)", (project, name))
    db.execute("INSERT OR REPLACE INTO project_keys (key, project) VALUES (?, ?)", (remote_key, project))
    return project


def add_successor(db: Connection, project: str, successor: str) -> None:
    """Records that a hidden project goes on under a new remote, here or elsewhere, as a new project."""
    db.execute("INSERT OR IGNORE INTO project_successors VALUES (?, ?)", (project, successor))


def _successors_without_folder(db: Connection, project: str) -> list[str]:
    """Returns the successors that are hidden along with the project."""
    query = """
        SELECT successor FROM project_successors JOIN projects new ON new.id = successor
        WHERE project = ? AND new.root = ''
    """
    return [successor for (successor,) in db.execute(query, (project,))]


def _owners(db: Connection, keys: list[str], kind: str) -> list[str]:
    """Returns the projects that have those of the keys that are of this kind."""
    query = "SELECT project FROM project_keys WHERE key = ?"
    owners = []
    for key in keys:
        if key.startswith(kind):
            owners += [project for (project,) in db.execute(query, (key,))]
    return owners


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def unused_id(db: Connection, strongest_key: str) -> str:
    """Returns an id for a new project. The default may belong to one that had this path or remote before."""
    project = fingerprint(strongest_key)
    query = "SELECT 1 FROM projects WHERE id = :id UNION ALL SELECT 1 FROM project_aliases WHERE theirs = :id"
    while db.execute(query, {"id": project}).fetchone():
        project = fingerprint(project)
    return project


def _identifying_keys(place: Place) -> list[str]:
    """Returns the place's keys. A marker parts a clone from its remote, which other clones go on sharing."""
    if place["keys"][0].startswith(MARKER_KEY):
        return [key for key in place["keys"] if not key.startswith(REMOTE_KEY)]
    return place["keys"]


def _matching_projects(db: Connection, place: Place) -> list[str]:
    """Returns the project of each key that has one, that of the strongest key first."""
    if "project" in place:
        return [place["project"]]
    projects = []
    for key in _identifying_keys(place):
        row = db.execute("SELECT project FROM project_keys WHERE key = ?", (key,)).fetchone()
        if row is None:
            continue
        (project,) = row
        if not _is_contradicted(db, project, key, place):
            projects.append(project)
    return projects


def _is_contradicted(db: Connection, project: str, matching_key: str, place: Place) -> bool:
    """Returns whether a stronger key denies the match, as when another repository is put at an old path."""
    only_path_matches = matching_key.startswith(_PATH_KEYS)
    if only_path_matches and _is_another_repository(db, project, place):
        return True

    strongest = place["keys"][0]
    if matching_key == strongest or not strongest.startswith((MARKER_KEY, REMOTE_KEY)):
        return False
    kind = MARKER_KEY if strongest.startswith(MARKER_KEY) else REMOTE_KEY
    projects_keys = _keys_of(db, project, kind)
    if strongest in projects_keys:
        return False
    # The project has another marker or remote. That settles it, unless this very clone changed its remote.
    has_changed_remote = kind == REMOTE_KEY and matching_key.startswith(BIRTHMARK_KEY)
    if projects_keys and not has_changed_remote:
        return True
    # This clone has been given a name of its own. It takes the memory along unless others still use it.
    return _has_other_clones(db, project, place)


def _is_another_repository(db: Connection, project: str, place: Place) -> bool:
    """Returns whether git created the place's repository at another time than any of the project's."""
    created_here = _creation_times(place["keys"])
    created_there = _creation_times(_keys_of(db, project, BIRTHMARK_KEY))
    if not created_here or not created_there:
        return False
    return created_here.isdisjoint(created_there)


def _creation_times(keys: list[str]) -> set[str]:
    """Returns the time in each birthmark, which is its last part."""
    return {key.rpartition(":")[2] for key in keys if key.startswith(BIRTHMARK_KEY)}


def _has_other_clones(db: Connection, project: str, place: Place) -> bool:
    """Returns whether the project has a repository besides the place's that still exists."""
    others = [key for key in _keys_of(db, project, REPOSITORY_KEY) if key not in place["keys"]]
    return any(os.path.isdir(key.removeprefix(REPOSITORY_KEY)) for key in others)


def _keys_of(db: Connection, project: str, kind: str) -> list[str]:
    rows = db.execute("SELECT key FROM project_keys WHERE project = ?", (project,))
    return [key for (key,) in rows if key.startswith(kind)]
