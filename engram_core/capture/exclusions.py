"""Says whether a path or a remote belongs to a repository that is excluded, or that was for a while."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from engram_core import project
from engram_core.store import excluded_places, exclusion_periods, identity, projects
from engram_core.store.connection import Connection
from engram_core.store.exclusion_periods import Period
from engram_core.system import git_files
from engram_core.text.strings import fingerprint, storable

if TYPE_CHECKING:
    from engram_core.capture.reach import Reach  # most users exclude nothing
    from engram_core.model.plain import Place


class Verdict(NamedTuple):
    is_excluded: bool = False
    periods: frozenset[Period] = frozenset()  # in which it was

    def joined(self, other: Verdict) -> Verdict:
        if other == CLEAR:
            return self
        return Verdict(self.is_excluded or other.is_excluded, self.periods | other.periods)

    def covers(self, start: float, end: float) -> bool:
        """Returns whether work that was done there between these times is to be left out."""
        return self.is_excluded or any(period.overlaps(start, end) for period in self.periods)


CLEAR = Verdict()
_NANOSECONDS = 10**9  # in a second


def _periods_at_reused_folders(db: Connection) -> list[Period]:
    """Returns the times before another repository took the folder of one that is excluded."""
    periods = []
    for folder, excluded_project in excluded_places.excluded_folders(db).items():
        if not excluded_places.has_another_repository(db, folder, excluded_project):
            continue
        for key in project.locate(folder)["keys"]:
            if key.startswith(project.BIRTHMARK_KEY):
                created_at = int(key.rpartition(":")[2]) / _NANOSECONDS
                periods.append(Period(0, created_at, frozenset([project.FOLDER_KEY + folder])))
    return periods


def _repositories_at(folder: str) -> list[str]:
    """Returns the folder if it is a repository, and else those directly in it."""
    if git_files.git_folder_of(folder):
        return [folder]
    with suppress(OSError):
        children = [os.path.join(folder, name) for name in os.listdir(folder)]
        return [child for child in children if git_files.git_folder_of(child)]
    return []


def _values_of(keys: Iterable[str], kind: str) -> list[str]:
    return [key.removeprefix(kind) for key in keys if key.startswith(kind)]


class Exclusions:
    """The exclusions as they stand. It remembers its answers, so it serves for one piece of work."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._periods = exclusion_periods.ended(db)
        self._verdicts: dict[str, Verdict] = {}
        self._home = ""
        excluded = sorted(projects.excluded(db))
        self.any_holds = bool(excluded)
        self.fingerprint = ""  # changes with each `exclude` and `include`
        if excluded or self._periods:
            self.fingerprint = fingerprint(f"{excluded} {len(self._periods)}")
            self._home = os.path.realpath(os.path.expanduser("~"))
            self._periods += _periods_at_reused_folders(db)

    def may_cover(self, start: float, end: float) -> bool:
        """Returns whether anything is excluded, or was between these times."""
        return self.any_holds or any(period.overlaps(start, end) for period in self._periods)

    def of_reach(self, reach: Reach) -> Verdict:
        verdict = CLEAR
        for path in reach.paths:
            verdict = verdict.joined(self.of_path(path))
        for tree in reach.trees:
            verdict = verdict.joined(self._of_tree(tree))
        for name in reach.remotes:
            verdict = verdict.joined(self._verdicts_by_remote.get(name, CLEAR))
        return verdict

    def of_folder(self, cwd: str) -> Verdict:
        """Returns the verdict on running in a folder. Only that is covered by excluding the home folder."""
        if cwd == self._home:
            return self._of_place(project.locate(cwd))
        return self.of_path(cwd)

    def of_path(self, path: str) -> Verdict:
        """Returns the verdict on a file or folder, both as it is written and where its links lead."""
        verdict = self._verdicts.get(path)
        if verdict is None:
            usable = storable(path).replace("\0", "")
            verdict = self._of_normal_path(os.path.normpath(usable))
            if os.path.isabs(usable):
                verdict = verdict.joined(self._of_normal_path(os.path.realpath(usable)))
            self._verdicts[path] = verdict
        return verdict

    def _of_tree(self, top: str) -> Verdict:
        """Returns the verdict on all that is known to lie below a folder."""
        start = os.path.join(os.path.realpath(storable(top)), "")
        verdict = CLEAR
        for folder in self._folders:
            if folder.startswith(start):
                verdict = verdict.joined(self.of_path(folder))
        return verdict

    @cached_property
    def _folders(self) -> set[str]:
        """Returns the folders that are or were excluded, and still exist."""
        folders = set(excluded_places.excluded_folders(self._db))
        for period in self._periods:
            folders.update(_values_of(period.place_keys, project.FOLDER_KEY))
        return set(filter(os.path.isdir, folders - {self._home}))

    @cached_property
    def _verdicts_by_remote(self) -> dict[str, Verdict]:
        from engram_core.capture.reach import remotes

        known: list[tuple[Iterable[str], Verdict]] = []  # the keys of a repository, and the verdict on it
        for hidden in projects.hidden(self._db):
            known.append((exclusion_periods.keys_of(self._db, hidden), Verdict(is_excluded=True)))
        for period in self._periods:
            known.append((period.place_keys, Verdict(periods=frozenset([period]))))
        for folder in self._folders:
            for repository in _repositories_at(folder):
                known.append((project.locate(repository)["keys"], self.of_path(repository)))

        verdicts: dict[str, Verdict] = {}
        for keys, verdict in known:
            for remote in _values_of(keys, project.REMOTE_KEY):
                name = remotes.name_of(remote)
                verdicts[name] = verdicts.get(name, CLEAR).joined(verdict)
        return verdicts

    def _of_normal_path(self, path: str) -> Verdict:
        """A file, or a folder that is gone, is known by its path and by the folders above it."""
        verdict = CLEAR
        while path != self._home and path != os.path.dirname(path):
            is_folder = os.path.isabs(path) and os.path.isdir(path)
            verdict = verdict.joined(self._of_one_path(path, is_folder))
            if is_folder and not os.path.islink(path):
                break
            path = os.path.dirname(path)
        return verdict

    def _of_one_path(self, path: str, is_folder: bool) -> Verdict:
        key = project.FOLDER_KEY + path
        if key not in self._verdicts:
            place: Place = {"keys": [key], "name": "", "root": path, "branch": "", "head": ""}
            self._verdicts[key] = self._of_place(project.locate(path) if is_folder else place)
        return self._verdicts[key]

    def _of_place(self, place: Place) -> Verdict:
        is_excluded = self.any_holds and bool(identity.excluded_by(self._db, place))
        periods = [period for period in self._periods if self._was_excluded(place, period)]
        return Verdict(is_excluded, frozenset(periods))

    def _was_excluded(self, place: Place, period: Period) -> bool:
        if not period.place_keys.isdisjoint(place["keys"]):
            return True
        folders = [key.removeprefix(project.REPOSITORY_KEY) for key in place["keys"]]
        folders.append(place["root"])
        for key in period.place_keys:
            if not key.startswith(project.FOLDER_KEY):
                continue
            outer = key.removeprefix(project.FOLDER_KEY)
            if outer != self._home and any(folder.startswith(outer + os.sep) for folder in folders):
                return True
        return False
