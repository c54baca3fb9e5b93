"""From a place's keys to a project. Used by hooks."""

from __future__ import annotations

import os

from engram_core.project import default_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from engram_core.shapes import Place


def find(db: Connection | None, place: Place) -> str:
    """The place's project, or the id that it would be given."""
    return next(iter(_known_as(db, place) if db else []), default_id(place))


def is_known(db: Connection, place: Place) -> bool:
    return bool(_known_as(db, place))


def register(db: Connection, place: Place) -> str:
    project, *others = _known_as(db, place) or [default_id(place)]
    db.execute(
        "INSERT INTO projects (id, name, root) VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING",
        (project, place["name"], place["root"]),
    )
    for other in others:
        # A local repository has gained the remote of a known project. The worker moves its memory over.
        if other != project and not _keys(db, other, "remote:") and not _keys(db, other, "id:"):
            db.execute("UPDATE projects SET merge_into = ? WHERE id = ?", (project, other))
    db.executemany(
        "INSERT INTO project_keys VALUES (?, ?) ON CONFLICT (key) DO UPDATE"
        " SET project = excluded.project WHERE project != excluded.project",
        [(key, project) for key in _own_keys(place)],
    )
    return project


def excluding(db: Connection, projects: list[str], folder: str) -> str:
    """The folder of an excluded project that is one of these, or that holds this folder; else nothing."""
    for project, root in db.execute("SELECT id, root FROM projects WHERE excluded").fetchall():
        inside = folder.startswith(root + "/") and root != os.path.realpath(os.path.expanduser("~"))
        if inside or project in projects:
            return str(root)
    return ""


def is_excluded(db: Connection, place: Place) -> bool:
    return bool(excluding(db, _known_as(db, place), place["root"]))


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
    if key == strongest:
        return False
    if strongest.startswith("id:"):
        theirs = _keys(db, project, "id:")
    elif strongest.startswith("remote:") and not key.startswith("git:"):
        theirs = _keys(db, project, "remote:")
    else:
        return False
    return bool(theirs) and strongest not in theirs


def _keys(db: Connection, project: str, prefix: str) -> list[str]:
    rows = db.execute("SELECT key FROM project_keys WHERE project = ?", (project,))
    return [key for (key,) in rows if key.startswith(prefix)]
