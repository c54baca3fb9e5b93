"""Projects: their names, the off switch, and merging two that turn out to be one."""

from typing import get_args

from engram_core.model.memory import Entity
from engram_core.model.plain import Place
from engram_core.store import changelog, identity, inbox, index, memories, outbox, pages, sightings
from engram_core.store.connection import Connection
from engram_core.store.database import column, transaction


def names(db: Connection) -> dict[str, str]:
    return index.project_names(db)


def roots(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT id, root FROM projects ORDER BY name"))


def root_of(db: Connection, project: str) -> str:
    """Empty for one that is known only from another device."""
    return "".join(column(db, "SELECT root FROM projects WHERE id = ?", (project,)))


def local_id(db: Connection, project: str) -> str:
    """Of a project that another device, or this one before a merge, knew by that id. Empty if unknown."""
    query = (
        "SELECT id FROM projects WHERE id = ?1 UNION ALL SELECT ours FROM project_aliases WHERE theirs = ?1"
    )
    return str(next(iter(column(db, query, (project,))), ""))


def excluded(db: Connection) -> dict[str, str]:
    """Folders by project id."""
    return dict(db.execute("SELECT id, root FROM projects WHERE excluded ORDER BY root"))


def hidden(db: Connection) -> set[str]:
    """The excluded projects, and those in folders under them."""
    folders = roots(db) if excluded(db) else {}
    return {project for project, root in folders.items() if identity.excluding(db, [project], root)}


def last_active(db: Connection) -> dict[str, float]:
    """The projects in which something has happened, bar the hidden ones, newest first."""
    query = (
        "SELECT id, coalesce((SELECT max(as_of) FROM resume_points WHERE project = p.id),"
        " (SELECT max(time) FROM memories WHERE project = p.id AND state = 'active')) FROM projects p"
        " ORDER BY 2 DESC"
    )
    left_out = hidden(db)
    return {project: time for project, time in db.execute(query) if time and project not in left_out}


def set_excluded(db: Connection, place: Place, value: bool) -> str:
    with transaction(db):
        project, was_hidden = identity.register(db, place), hidden(db)
        db.execute("UPDATE projects SET excluded = ?, root = ? WHERE id = ?", (value, place["root"], project))
        query = (
            "SELECT n FROM sessions WHERE project = ? AND route != ''"
            " AND (ended_at IS NULL OR changes > 0 OR n IN (SELECT session FROM jobs))"
        )
        for switched in hidden(db) ^ was_hidden:
            _reindex(db, switched)
            outbox.queue_project(db, switched)
        for covered in hidden(db):
            for session in column(db, query, (covered,)):
                inbox.switch_off(db, session)
    return project


def _reindex(db: Connection, project: str) -> None:
    """No trigger sees an exclusion."""
    of_sessions = "session IN (SELECT n FROM sessions WHERE project = ?1)"
    db.execute(
        "INSERT INTO index_due SELECT 'memory', id FROM memories WHERE project = ?1"
        " UNION ALL SELECT 'handoff', id FROM handoffs WHERE project = ?1"
        " UNION ALL SELECT 'pattern', project || '/' || kind || '/' || key FROM patterns WHERE project = ?1"
        f" UNION ALL SELECT 'session', session FROM resume_points WHERE {of_sessions}"
        f" UNION ALL SELECT 'conversation', key FROM turns WHERE {of_sessions}",
        (project,),
    )


def rename(db: Connection, project: str, name: str) -> None:
    db.execute("UPDATE projects SET name = ?, renamed = renamed + 1 WHERE id = ?", (name, project))
    outbox.queue_name(db, project)
    pages.mark_due(db, [project])


def ask_merge(db: Connection, old: str, new: str) -> None:
    """The user says that they are one, so their remotes no longer contradict each other."""
    db.execute("UPDATE projects SET merge_into = ? WHERE id = ?", (new, old))
    db.execute("UPDATE project_keys SET merged = 1 WHERE project IN (?, ?)", (old, new))


def merge_pending(db: Connection) -> set[str]:
    """Carries out the merges that were asked for, and returns the projects involved."""
    pending = db.execute("SELECT id, merge_into FROM projects WHERE merge_into != ''").fetchall()
    for old, new in pending:
        with transaction(db):
            # The folder and the switch are this device's, and the other project may have come by sync.
            kept = "(SELECT root, excluded FROM projects WHERE id = ?)"
            db.execute(
                f"UPDATE projects SET (root, excluded) = {kept} WHERE id = ? AND root = ''", (old, new)
            )
            for entity in get_args(Entity):
                for entity_id in column(db, f"SELECT id FROM {entity} WHERE project = ?", (old,)):
                    changelog.write(db, entity, entity_id, {"project": new})
            for table in ("sessions", "resume_points", "project_keys"):
                db.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (new, old))
            db.execute("INSERT INTO index_due SELECT source, ref FROM documents WHERE project = ?", (old,))
            db.execute("UPDATE OR IGNORE dismissals SET project = ? WHERE project = ?", (new, old))
            db.execute("DELETE FROM patterns WHERE project = ?", (old,))
            db.execute("DELETE FROM projects WHERE id = ?", (old,))
            db.execute("UPDATE project_aliases SET ours = ? WHERE ours = ?", (new, old))
            db.execute("INSERT OR REPLACE INTO project_aliases VALUES (?, ?)", (old, new))
            for project in (old, new):
                sightings.reset(db, project)
            memories.settle_topics(db)
    return {project for pair in pending for project in pair}
