"""Decides which project holds a memory, a handoff or a session on this device.

Another device may move one to another project, as by a merge. That never takes it out of a project that is
excluded here, nor into one from a project that is on.
"""

from engram_core.model.memory import Entity
from engram_core.store import excluded_places, projects
from engram_core.store.connection import Connection
from engram_core.store.database import column


def of_row(db: Connection, entity: Entity, entity_id: str, logged_project: str) -> str:
    """Returns the project here of a memory or a handoff that its change log puts in `logged_project`."""
    project = projects.local_id(db, logged_project) or logged_project
    if not projects.excluded(db):
        return project
    held_in = column(db, f"SELECT project FROM {entity} WHERE id = ?", (entity_id,))
    if held_in:
        return after_move(db, held_in[0], project)

    # It is new here, so it goes through the moves that it has made elsewhere.
    placed = ""
    for earlier in _logged_projects(db, entity_id):
        placed = after_move(db, placed, projects.local_id(db, earlier) or placed)
    return after_move(db, placed, project)


def after_move(db: Connection, old: str, new: str) -> str:
    """Returns the project that holds a thing which another device has moved from `old` to `new`."""
    if not old or old == new:
        return new
    hidden = projects.hidden(db)
    is_merge = projects.wait_to_merge(db, old, new)
    if old in hidden:
        is_new_remote = not is_merge and not projects.root_of(db, new) and projects.is_empty(db, new)
        if is_new_remote:
            excluded_places.add_successor(db, old, new)
        return old
    if new in hidden and (is_merge or projects.root_of(db, old)):
        return old
    return new


def held_back(db: Connection, entity: Entity) -> dict[str, str]:
    """Returns the project that the change log gives each memory or handoff that is in another, by its id."""
    team_copies = set(column(db, "SELECT id FROM memories WHERE team != ''"))  # they go with their team
    found = {}
    for entity_id, held_in in db.execute(f"SELECT id, project FROM {entity} WHERE project != ''").fetchall():
        logged = _logged_projects(db, entity_id)
        if logged and logged[-1] != held_in and entity_id not in team_copies:
            project = projects.local_id(db, logged[-1])
            if project not in ("", held_in):
                found[entity_id] = project
    return found


def _logged_projects(db: Connection, entity_id: str) -> list[str]:
    query = """
        SELECT json_extract(fields, '$.project') AS project FROM changes
        WHERE entity_id = ? AND project != '' ORDER BY clock, batch
    """
    return column(db, query, (entity_id,))
