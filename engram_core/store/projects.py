"""Projects: their names, the off switch, and merging two that turn out to be one."""

from engram_core.shapes import Place
from engram_core.store import changelog, identity, inbox, sightings
from engram_core.store.database import Connection, column, transaction


def names(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT id, name FROM projects"))


def roots(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT id, root FROM projects ORDER BY name"))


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
        "SELECT id, (SELECT max(as_of) FROM resume_points WHERE project = id) FROM projects ORDER BY 2 DESC"
    )
    left_out = hidden(db)
    return {project: time for project, time in db.execute(query) if time and project not in left_out}


def set_excluded(db: Connection, place: Place, value: bool) -> str:
    with transaction(db):
        project = identity.register(db, place)
        db.execute("UPDATE projects SET excluded = ?, root = ? WHERE id = ?", (value, place["root"], project))
        query = (
            "SELECT n FROM sessions WHERE project = ? AND route != ''"
            " AND (ended_at IS NULL OR changes > 0 OR n IN (SELECT session FROM jobs))"
        )
        for covered in hidden(db):
            for session in column(db, query, (covered,)):
                inbox.switch_off(db, session)
    return project


def merge_pending(db: Connection) -> set[str]:
    """Carries out the merges that hooks asked for, and returns the projects involved."""
    pending = db.execute("SELECT id, merge_into FROM projects WHERE merge_into != ''").fetchall()
    for old, new in pending:
        with transaction(db):
            entities: tuple[changelog.Entity, ...] = ("memories", "handoffs")
            for entity in entities:
                for entity_id in column(db, f"SELECT id FROM {entity} WHERE project = ?", (old,)):
                    changelog.write(db, entity, entity_id, {"project": new})
            for table in ("sessions", "resume_points", "project_keys"):
                db.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (new, old))
            db.execute("UPDATE OR IGNORE dismissals SET project = ? WHERE project = ?", (new, old))
            db.execute("DELETE FROM patterns WHERE project = ?", (old,))
            db.execute("DELETE FROM projects WHERE id = ?", (old,))
            for project in (old, new):
                sightings.reset(db, project)
    return {project for pair in pending for project in pair}
