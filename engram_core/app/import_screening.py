"""Decides which of another tool's memories come from an excluded repository, wherever they are to go."""

from engram_core.agents.common import slugs
from engram_core.capture.exclusions import Exclusions
from engram_core.store import excluded_places, projects
from engram_core.store.connection import Connection
from engram_core.transfer.foreign import ForeignMemory


def without_excluded(db: Connection, found: list[ForeignMemory]) -> list[ForeignMemory]:
    exclusions = Exclusions(db)
    if not exclusions.any_holds:
        return found
    all_slugs = {memory.arose_in for memory in found if memory.arose_in}
    excluded_slugs = {slug for slug in all_slugs if _is_excluded_slug(db, exclusions, slug)}

    def is_excluded(memory: ForeignMemory) -> bool:
        if memory.arose_in:
            return memory.arose_in in excluded_slugs
        return bool(memory.file) and exclusions.of_path(memory.file).is_excluded

    return [memory for memory in found if not is_excluded(memory)]


def _is_excluded_slug(db: Connection, exclusions: Exclusions, name: str) -> bool:
    """Several folders can have one slug, and it is enough that one of them is excluded."""
    slug = slugs.slug_of(name)
    excluded_folders = excluded_places.excluded_folders(db)
    known_folders = [*projects.roots(db).values(), *excluded_folders]
    folders = [folder for folder in known_folders if slugs.slug_of(folder) == slug]
    if on_disk := slugs.folder_of(slug):
        folders.append(on_disk)
    if folders:
        return any(exclusions.of_folder(folder).is_excluded for folder in folders)
    # Its folder is gone, and the slug does not tell `client/docs` from `client-docs`.
    return any(slug.startswith(slugs.slug_of(folder) + "-") for folder in excluded_folders)
