"""Finds the project that another tool means by a name."""

import os
from collections import Counter
from functools import cache, cached_property
from pathlib import Path

from engram_core import agents
from engram_core.capture import history
from engram_core.capture.exclusions import Exclusions
from engram_core.model.plain import Place
from engram_core.project import REMOTE_KEY, locate
from engram_core.store import excluded_places, identity, projects, sessions
from engram_core.store.connection import Connection
from engram_core.transfer.foreign import ForeignMemory, NamedMemories

_MOST_SESSIONS = 20  # of a project, that are looked for


class NamedProjects:
    """Nothing is added to the store until `project_of` is called."""

    def __init__(self, db: Connection, found: NamedMemories, source: Path) -> None:
        self._db = db
        self._found = found
        self._nearby = [locate(str(source.absolute().parent)), locate(os.getcwd())]
        self._exclusions = Exclusions(db)
        self._place_of = cache(self._find_place)
        self._folder_of_session = cache(self._find_folder_of_session)
        self._is_excluded_name = cache(self._names_an_excluded_project)
        self._may_mean_excluded = cache(self._may_mean_an_excluded_folder)
        self.unplaced: set[str] = set()  # the names that got a new project, without a folder

    def project_of(self, name: str | None) -> str:
        if not name:
            return ""
        place = self._place_of(name)
        is_known = "project" in place or identity.is_known(self._db, place)
        if not is_known and not _is_here(place):
            self.unplaced.add(name)
        return identity.register(self._db, place)

    def is_excluded(self, memory: ForeignMemory) -> bool:
        if not memory.slug:
            return False
        if self._is_excluded_name(memory.slug):
            return True
        if memory.arose_in or not self._exclusions.any_holds:  # `import_screening` looks at that folder
            return False
        if any(self._exclusions.of_path(file).is_excluded for file in filter(_is_full_path, memory.files)):
            return True
        if folder := self._folder_of_session(memory.session_id):
            return self._exclusions.of_folder(folder).is_excluded
        return self._may_mean_excluded(memory.slug)

    def _may_mean_an_excluded_folder(self, name: str) -> bool:
        """For a row whose session is not known, as its transcript is gone."""
        for folder in excluded_places.excluded_folders(self._db):
            if os.path.basename(folder) == name or os.path.isdir(os.path.join(folder, name)):
                return True
        return any(self._exclusions.of_folder(folder).is_excluded for folder in self._folders_of(name))

    def _names_an_excluded_project(self, name: str) -> bool:
        """Several projects can have one name, and it is enough that one of them is excluded."""
        place = self._place_of(name)
        candidates = {identity.find(self._db, place), *self._known_as(name)}
        return identity.is_excluded(self._db, place) or not candidates.isdisjoint(projects.hidden(self._db))

    def _find_place(self, name: str) -> Place:
        recorded = [locate(folder) for folder in self._folders_of(name)]
        present = [place for place in recorded if _is_here(place)]
        for place in present:
            if _goes_by(place, name) or _is_repository(place):
                return place
        for place in self._nearby:
            if _goes_by(place, name):
                return place
        without_folder = locate(name)
        known = self._known_as(name)
        if len(known) == 1:
            return {**without_folder, "project": known[0]}
        return next((place for place in recorded if _goes_by(place, name)), without_folder)

    def _known_as(self, name: str) -> list[str]:
        names = projects.names(self._db)
        return [project for project, its_name in names.items() if its_name.casefold() == name.casefold()]

    def _folders_of(self, name: str) -> list[str]:
        """Returns where its sessions ran, the commonest first."""
        folders = Counter(self._found.folders.get(name, []))
        folders.update(map(self._folder_of_session, self._found.session_ids.get(name, [])[-_MOST_SESSIONS:]))
        return [folder for folder, _ in folders.most_common() if _is_full_path(folder)]

    def _find_folder_of_session(self, session_id: str) -> str:
        if session := sessions.find(self._db, agents.CLAUDE_CODE, session_id):
            return session.root
        if transcript := self._transcripts.get(session_id):
            origin = history.origin_of(history.Source(agents.CLAUDE_CODE, transcript), [])
            return origin.place["root"] if origin else ""
        return ""

    @cached_property
    def _transcripts(self) -> dict[str, Path]:
        folders = agents.get(agents.CLAUDE_CODE).transcripts().history()
        return {file.stem: file for folder in folders for file in folder.glob("*/*.jsonl")}


def _is_full_path(path: str) -> bool:
    return os.path.isabs(path) and "\0" not in path


def _is_here(place: Place) -> bool:
    return os.path.isabs(place["root"]) and os.path.isdir(place["root"])


def _is_repository(place: Place) -> bool:
    return len(place["keys"]) > 1


def _goes_by(place: Place, name: str) -> bool:
    """The tools name a project for its folder or for its remote."""
    remotes = [key.rpartition("/")[2] for key in place["keys"] if key.startswith(REMOTE_KEY)]
    return name.casefold() in [its_name.casefold() for its_name in (place["name"], *remotes)]
