"""Notes that a clone has been given another remote. A hook imports this only when that has happened."""

from __future__ import annotations

from engram_core.project import (
    BIRTHMARK_KEY,
    MARKER_KEY,
    REMOTE_KEY,
)
from engram_core.store.project_keys import (
    PATH_KEYS,
    has_other_clones,
    keys_of,
    owners,
    remotes_of,
    unused_id,
)
from engram_core.text.strings import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection


def note_unknown(db: Connection, place: Place) -> None:
    """A clone's new remote that no project has yet may be a new address of the same repository."""
    new_key = place["keys"][0]
    if not new_key.startswith(REMOTE_KEY) or owners(db, [new_key], REMOTE_KEY):
        return
    for project in owners(db, place["keys"], BIRTHMARK_KEY):
        relate_remotes(db, project, new_key)


def relate_remotes(db: Connection, project: str, new_key: str) -> None:
    """Records that a remote has followed on from the project's, and from those that these followed."""
    statement = """
        INSERT OR IGNORE INTO related_remotes (old_key, new_key)
        SELECT ?1, ?2 UNION SELECT old_key, ?2 FROM related_remotes WHERE new_key = ?1
    """
    db.executemany(statement, [(key, new_key) for key in remotes_of(db, project)])


def note_change(db: Connection, project: str, place: Place) -> bool:
    """Returns whether the place has left the project's remote for another, and if so notes that.

    `app.remote_changes` then moves it. Other devices may know the project by the same id, and not follow.
    Until then the project *borrows* a remote that is new here. Sync neither sends that nor matches by it.
    """
    new_key = place["keys"][0]
    old_keys = remotes_of(db, project)
    if not new_key.startswith(REMOTE_KEY) or new_key in old_keys or keys_of(db, project, MARKER_KEY):
        return False
    if not old_keys:
        # An id that was made from a path is the same on each device that has that path.
        path_ids = [fingerprint(key) for key in place["keys"] if key.startswith(PATH_KEYS)]
        if project not in path_ids or owners(db, [new_key], REMOTE_KEY):
            return False
        old_keys = [""]
    if has_other_clones(db, project, place) or _is_held_together(db, project, old_keys):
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


def add_project_for(db: Connection, remote_key: str) -> str:
    """Adds a project, as yet without a folder, for a clone's new remote. Returns its id."""
    project = unused_id(db, remote_key)
    name = remote_key.rpartition("/")[2]
    db.execute("INSERT INTO projects (id, name) VALUES (?, ?)", (project, name))
    db.execute("INSERT OR REPLACE INTO project_keys (key, project) VALUES (?, ?)", (remote_key, project))
    return project
