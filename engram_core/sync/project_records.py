"""Projects, to records and back. Two devices give one project different ids, and match it by its keys."""

from engram_core.memories.merge import merge_pending
from engram_core.store import pages, projects
from engram_core.store.connection import Connection
from engram_core.sync import records
from engram_core.sync.records import LONGEST_SHORT
from engram_core.sync.store import replica


def record_of(db: Connection, project: str) -> records.Project | None:
    naming = replica.naming_of(db, project)
    if naming is None:
        return None
    return records.Project(
        id=project,
        name=naming.name[:LONGEST_SHORT],
        renames=naming.renames,
        keys=[key for key in replica.portable_keys(db, project) if len(key) <= LONGEST_SHORT],
        aliases=replica.aliases_of(db, project),
    )


def take(db: Connection, record: records.Project) -> bool:
    """Adds the project, or joins it with those here that are the same. Returns whether it was renamed."""
    project, *duplicates = _matching_projects(db, record) or [record.id]
    replica.add_project(db, project, record.name)
    if duplicates:
        for duplicate in duplicates:
            projects.ask_merge(db, duplicate, project)
        merge_pending(db)

    keys = [key for key in record.keys if key.startswith(("id:", "remote:"))]
    replica.add_keys(db, project, keys, merged=len(record.keys) > 1)
    replica.add_aliases(db, project, [alias for alias in (record.id, *record.aliases) if alias != project])

    is_renamed = replica.rename_if_later(db, project, replica.Naming(record.name, record.renames))
    if is_renamed:
        pages.mark_due(db, [project])
    return is_renamed


def _matching_projects(db: Connection, record: records.Project) -> list[str]:
    """Returns the projects here that share a key or an id with the record."""
    matches = []
    for key in record.keys:
        matches += replica.projects_with_key(db, key)
    for their_id in (record.id, *record.aliases):
        local_id = projects.local_id(db, their_id)
        if local_id:
            matches.append(local_id)
    return list(dict.fromkeys(matches))
