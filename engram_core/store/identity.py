"""From a place's keys to a project. Used by hooks."""

from __future__ import annotations

import os

from engram_core.project import default_id
from engram_core.text.strings import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection


def find(db: Connection | None, place: Place) -> str:
    """The place's project, or the id that it would be given."""
    return next(iter(_known_as(db, place)), "") or _new_id(db, place) if db else default_id(place)


def is_known(db: Connection, place: Place) -> bool:
    return bool(_known_as(db, place))


def register(db: Connection, place: Place) -> str:
    project, *others = _known_as(db, place) or [_new_id(db, place)]
    db.execute(
        "INSERT INTO projects (id, name, root) VALUES (?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET root = excluded.root WHERE root = ''",  # it has come by sync
        (project, place["name"], place["root"]),
    )
    for other in others:
        # A repository has gained the remote or the id of a known project. The worker moves its memory over.
        if other != project and not _keys(db, other, "id:") and not _has_other_clones(db, other, place):
            db.execute("UPDATE projects SET merge_into = ? WHERE id = ?", (project, other))
    if place["keys"][0].startswith("remote:") and not _keys(db, project, "id:"):
        # A starter's address, once replaced, must not draw the next clone of that starter in.
        replaced = [(key,) for key in _keys(db, project, "remote:") if key != place["keys"][0]]
        db.executemany("DELETE FROM project_keys WHERE key = ? AND NOT merged", replaced)
    db.executemany(
        "INSERT INTO project_keys (key, project) VALUES (?, ?) ON CONFLICT (key) DO UPDATE"
        " SET project = excluded.project WHERE project != excluded.project",
        [(key, project) for key in _own_keys(place)],
    )
    return project


def excluding(db: Connection, projects: list[str], folder: str) -> str:
    """The folder of an excluded project that is one of these, or that holds this folder; else nothing."""
    for project, root in db.execute("SELECT id, root FROM projects WHERE excluded").fetchall():
        inside = folder.startswith(root + os.sep) and root != os.path.realpath(os.path.expanduser("~"))
        if inside or project in projects:
            return str(root)
    return ""


def is_excluded(db: Connection, place: Place) -> bool:
    return bool(excluded_by(db, place))


def excluded_by(db: Connection, place: Place) -> str:
    """A worktree is excluded with its repository, wherever it stands."""
    if not db.execute("SELECT 1 FROM projects WHERE excluded").fetchone():
        return ""
    projects = _known_as(db, place)
    folders = [
        place["root"],
        *(key.removeprefix("repo:") for key in place["keys"] if key.startswith("repo:")),
    ]
    for project in projects:
        folders += [root for (root,) in db.execute("SELECT root FROM projects WHERE id = ?", (project,))]
    return next(filter(None, (excluding(db, projects, folder) for folder in folders)), "")


def _new_id(db: Connection, place: Place) -> str:
    """The usual one may be taken, by a project that had this path or remote before."""
    project = default_id(place)
    taken = "SELECT 1 FROM projects WHERE id = ?1 UNION ALL SELECT 1 FROM project_aliases WHERE theirs = ?1"
    while db.execute(taken, (project,)).fetchone():
        project = fingerprint(project)
    return project


def _own_keys(place: Place) -> list[str]:
    """A marker parts a clone from its remote, which the other clones go on sharing."""
    marked = place["keys"][0].startswith("id:")
    return [key for key in place["keys"] if not (marked and key.startswith("remote:"))]


def _known_as(db: Connection, place: Place) -> list[str]:
    projects = []
    for key in _own_keys(place):
        row = db.execute("SELECT project FROM project_keys WHERE key = ?", (key,)).fetchone()
        if row and not _is_another(db, row[0], key, place):
            projects.append(row[0])
    return projects


def _is_another(db: Connection, project: str, key: str, place: Place) -> bool:
    """Whether a stronger key contradicts the match, as when another repository is cloned to an old path."""
    strongest = place["keys"][0]
    if key == strongest and key.startswith(("id:", "remote:")):
        return False
    if key.startswith(("repo:", "folder:")):  # only the path is the same
        made = {key.rpartition(":")[2] for key in place["keys"] if key.startswith("git:")}
        theirs = {key.rpartition(":")[2] for key in _keys(db, project, "git:")}
        if made and theirs and not made & theirs:
            return True
    kind = strongest.partition(":")[0] + ":"
    if kind not in ("id:", "remote:"):
        return False
    named = _keys(db, project, kind)
    if strongest in named:
        return False
    if named and (kind == "id:" or not key.startswith("git:")):
        return True
    # This clone has been given a name of its own. It takes the memory along unless others still use it.
    return _has_other_clones(db, project, place)


def _has_other_clones(db: Connection, project: str, place: Place) -> bool:
    others = [key for key in _keys(db, project, "repo:") if key not in place["keys"]]
    return any(os.path.isdir(key.removeprefix("repo:")) for key in others)


def _keys(db: Connection, project: str, prefix: str) -> list[str]:
    rows = db.execute("SELECT key FROM project_keys WHERE project = ?", (project,))
    return [key for (key,) in rows if key.startswith(prefix)]
