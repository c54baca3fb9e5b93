"""Which places an exclusion covers, and how it follows a repository. Hooks import this if there is one."""

from __future__ import annotations

import os

from engram_core.project import (
    BIRTHMARK_KEY,
    FOLDER_KEY,
    REMOTE_KEY,
    REPOSITORY_KEY,
    locate,
)
from engram_core.store import event_files, new_remotes
from engram_core.store.project_keys import (
    PATH_KEYS,
    add_spelling,
    identifying_keys,
    is_another_repository,
    is_clone_of,
    keys_of,
    matching_projects,
    other_spellings,
    owners,
    remotes_of,
    unused_id,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection


def covering_folder(db: Connection, place: Place) -> str:
    """Returns the excluded folder that covers this place, or "" if there is none.

    A worktree is excluded with its repository, wherever it stands.
    """
    if excluded_projects_at(db, place):
        return place["root"]

    if namesake := _excluded_namesake(db, place):
        return namesake

    folders = [place["root"], place.get("checkout", "")]
    for key in place["keys"]:
        if key.startswith(REPOSITORY_KEY):
            folders.append(key.removeprefix(REPOSITORY_KEY))
    for project in matching_projects(db, place):
        folders += [root for (root,) in db.execute("SELECT root FROM projects WHERE id = ?", (project,))]

    for excluded_folder, project in excluded_folders(db).items():
        is_inside = any(folder.startswith(excluded_folder + os.sep) for folder in folders)
        if is_inside and not has_another_repository(db, excluded_folder, project):
            return excluded_folder
    return _excluded_repository_around(db, place["root"])


def _excluded_namesake(db: Connection, place: Place) -> str:
    """Returns the excluded folder that a deleted worktree may have come from, if only its name is known."""
    if place.get("checkout") != "" or matching_projects(db, place):
        return ""
    from engram_core.system import worktrees

    worktree = worktrees.by_layout(place["root"])
    if worktree is None:
        return ""
    return next((folder for folder in excluded_folders(db) if os.path.basename(folder) == worktree.name), "")


def excluded_projects_at(db: Connection, place: Place) -> list[str]:
    """Returns the excluded projects that the place is a clone of, whatever remote or marker it has now."""
    candidates = matching_projects(db, place)
    known_as = owners(db, place["keys"], BIRTHMARK_KEY)
    candidates += known_as or owners(db, [*place["keys"], *other_spellings(db, place)], REMOTE_KEY)
    if place.get("checkout"):
        candidates += owners(db, [FOLDER_KEY + place["checkout"]], FOLDER_KEY)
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
        for key in keys_of(db, project, FOLDER_KEY):
            folders[key.removeprefix(FOLDER_KEY)] = project
    folders.pop("", None)
    folders.pop(_home(), None)  # excluding the home folder does not exclude every project in it
    return folders


def has_another_repository(db: Connection, folder: str, excluded_project: str) -> bool:
    """Returns whether a repository that is not excluded now stands where an excluded one stood."""
    place = locate(folder)
    if place["root"] != folder or not is_another_repository(db, excluded_project, place):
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
        new_remotes.note_change(db, project, place)
    keys_before = keys_of(db, project, "")
    add_spelling(db, place)
    has_new_keys = _add_unowned_keys(db, project, identifying_keys(place))
    if has_new_keys or keys_of(db, project, "") != keys_before:
        write_exclusion_marker(db, project)


def write_exclusion_marker(db: Connection, project: str) -> None:
    """Writes all that identifies an excluded project to a file that outlasts the store."""
    name, root = db.execute("SELECT name, root FROM projects WHERE id = ?", (project,)).fetchone()
    keys = keys_of(db, project, "")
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
        keys = identifying_keys(marked)
        project = unused_id(db, keys[0])
    # A repository's path may have belonged to another one in the older store.
    telling_keys = [key for key in keys if not key.startswith(PATH_KEYS)] or keys
    known = owners(db, telling_keys, "")
    successors = [successor for owner in known for successor in _successors_without_folder(db, owner)]
    projects = [owner for owner in known if owner not in successors] or [project]
    db.executemany(
        "INSERT INTO projects (id, name, root, excluded) VALUES (?, ?, ?, 1) ON CONFLICT (id)"
        " DO UPDATE SET excluded = 1, root = coalesce(nullif(root, ''), excluded.root)",
        [(each, marked["name"], marked["root"]) for each in projects],
    )
    _add_unowned_keys(db, projects[0], keys)
    db.execute("INSERT INTO index_due SELECT source, ref FROM documents")


def _add_unowned_keys(db: Connection, project: str, keys: list[str]) -> bool:
    """Gives an excluded project the keys that no project has. Returns whether there were any.

    A further remote goes to a successor, as other devices may know it as another repository's.
    """
    unowned = [key for key in keys if not owners(db, [key], "")]
    for key in unowned:
        if key.startswith(REMOTE_KEY) and remotes_of(db, project):
            add_successor(db, project, new_remotes.add_project_for(db, key))
        else:
            db.execute("INSERT OR IGNORE INTO project_keys (key, project) VALUES (?, ?)", (key, project))
    return bool(unowned)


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


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))
