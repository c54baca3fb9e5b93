"""Says whether a path lies in a repository that is excluded, or that was for a while."""

import os
from typing import NamedTuple

from engram_core import project
from engram_core.model.plain import Place
from engram_core.store import exclusion_periods, identity, projects
from engram_core.store.connection import Connection
from engram_core.store.exclusion_periods import Period
from engram_core.text.strings import fingerprint, storable


class Verdict(NamedTuple):
    is_excluded: bool = False
    periods: frozenset[Period] = frozenset()  # in which it was

    def joined(self, other: "Verdict") -> "Verdict":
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
    for folder, excluded_project in identity.excluded_folders(db).items():
        if not identity.has_another_repository(db, folder, excluded_project):
            continue
        for key in project.locate(folder)["keys"]:
            if key.startswith(project.BIRTHMARK_KEY):
                created_at = int(key.rpartition(":")[2]) / _NANOSECONDS
                periods.append(Period(0, created_at, frozenset([project.FOLDER_KEY + folder])))
    return periods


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
