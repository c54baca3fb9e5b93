"""Projects, to records and back. Two devices give one project different ids, and match it by its keys."""

from engram_core.memories.merge import merge_pending
from engram_core.project import MARKER_KEY, REMOTE_KEY
from engram_core.store import outbox, pages, projects, remote_changes
from engram_core.store.connection import Connection
from engram_core.sync import records
from engram_core.sync.records import LONGEST_SHORT
from engram_core.sync.store import replica


def record_of(db: Connection, project: str) -> records.Project | None:
    naming = replica.naming_of(db, project)
    if naming is None:
        return None
    borrowed = [each.new_key for each in remote_changes.every(db) if remote_changes.is_borrowed(db, each)]
    own_keys = [key for key in replica.portable_keys(db, project) if key not in borrowed]
    return records.Project(
        id=project,
        name=naming.name[:LONGEST_SHORT],
        renames=naming.renames,
        keys=[key for key in own_keys if len(key) <= LONGEST_SHORT],
        aliases=replica.aliases_of(db, project),
    )


def take(db: Connection, record: records.Project) -> bool:
    """Adds the project, or joins it with those here that are the same. Returns whether it was renamed."""
    remote_changes.hand_over_borrowed_remotes(db, record.keys)
    matches = _matching_projects(db, record)
    project = _receiving_project(db, record, matches)
    replica.add_project(db, project, record.name)
    duplicates = [match for match in matches if match != project]
    if duplicates:
        for duplicate in duplicates:
            projects.ask_merge(db, duplicate, project, keep_every_remote=len(record.keys) > 1)
        merge_pending(db)  # which leaves an excluded project as it is

    keys = [key for key in record.keys if key.startswith((MARKER_KEY, REMOTE_KEY))]
    if replica.release_spellings(db, keys):
        outbox.queue_name(db, project)  # so that the sender learns that its project is this one
    replica.add_keys(db, project, keys, merged=len(record.keys) > 1)
    remotes = [key for key in keys if key.startswith(REMOTE_KEY)]
    if len(remotes) > 1:
        replica.mark_merged(db, project, remotes)
    replica.add_aliases(db, project, _unknown_ids(db, record))

    named_project = projects.local_id(db, record.id)
    is_renamed = replica.rename_if_later(db, named_project, replica.Naming(record.name, record.renames))
    if is_renamed:
        pages.mark_due(db, [named_project])
    return is_renamed


def _receiving_project(db: Connection, record: records.Project, matches: list[str]) -> str:
    """Returns the project, known or new, that takes those of the record's keys and ids that are new here.

    An excluded project does not take those of a repository that another device has merged with it.
    """
    if not matches:
        return record.id
    unknown_ids = _unknown_ids(db, record)
    unknown_keys = [key for key in record.keys if not replica.projects_with_key(db, key)]
    names_another_repository = bool(unknown_ids and unknown_keys) and len(record.keys) > 1
    if len(matches) == 1 and not names_another_repository:
        return matches[0]

    hidden = projects.hidden(db)
    for match in matches:
        if match not in hidden:
            return match
    if names_another_repository:
        return unknown_ids[0]
    return matches[0]


def _unknown_ids(db: Connection, record: records.Project) -> list[str]:
    return [their_id for their_id in (record.id, *record.aliases) if not projects.local_id(db, their_id)]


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
