"""Says which project a folder or an edited file counts for, as seen from one session.

Not every folder draws a session's work. A repository inside another counts for the outer one. A dotfile, a
temporary folder and a folder that is no project count for none. Hooks import this once a session has strayed.
"""

from __future__ import annotations

import os
from collections import namedtuple

from engram_core.project import FOLDER_KEY, locate
from engram_core.store import identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from engram_core.model.plain import Place
    from engram_core.store.connection import Connection

_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/var/folders")
_TEMPORARY_VARIABLES = ("TMPDIR", "TEMP", "TMP")


class Workplace(namedtuple("Workplace", ["project", "root", "is_plain"])):
    """A project's folder. A *plain* one has neither git nor a marker."""

    project: str
    root: str
    is_plain: bool

    def is_above(self, folder: str) -> bool:
        """Returns whether it is a plain folder that holds the other, as a folder of repositories does."""
        return self.is_plain and folder != self.root and is_within(folder, self.root)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class Workplaces:
    """It remembers its answers, so it serves for one piece of work.

    `own` has the project of each folder that the session has worked in. Without a store, `known_folders`
    stands for the projects' folders.
    """

    def __init__(
        self, db: Connection | None, own: Mapping[str, str], known_folders: Sequence[str] = ()
    ) -> None:
        self._db = db
        self._known_folders = known_folders
        self._home = os.path.realpath(os.path.expanduser("~"))
        self._own = {root: _own_workplace(root, own[root]) for root in sorted(own, key=len, reverse=True)}
        self._by_folder: dict[str, Workplace | None] = {**self._own, "": None}

    def of_folder(self, folder: str) -> Workplace | None:
        """Returns where a session that stands in the folder is at work."""
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder.replace("\0", ""))
        return self._by_folder[folder]

    def of_file(self, path: str) -> Workplace | None:
        """Returns where an edit of the file is work."""
        folder = os.path.dirname(path)
        workplace = self.of_folder(os.path.normpath(folder) if ".." in folder else folder)
        if workplace is None or (workplace.root in self._own and not workplace.is_plain):
            return workplace
        if workplace.is_plain and workplace.root not in self._own:
            return None
        return None if _is_hidden(path.removeprefix(workplace.root)) else workplace

    def _find(self, folder: str) -> Workplace | None:
        around = next((own for own in self._own.values() if is_within(folder, own.root)), None)
        if around and not around.is_plain:
            return around
        if not os.path.isabs(folder):  # it is of another system
            return around

        place = self._outermost(locate(folder))
        if place["root"] in self._own:
            return self._own[place["root"]]
        if _is_plain(place) or place["root"] == self._home:
            return around or self._plain_project_at(place["root"])
        if _is_hidden(place["root"].removeprefix(self._shared_with_own(place["root"]))):
            return None
        if self._is_temporary(place["root"]):
            return None
        return Workplace(identity.find(self._db, place), place["root"], is_plain=False)

    def _outermost(self, place: Place) -> Place:
        """Returns the repository that holds a submodule, or the place itself."""
        while not _is_plain(place) and place["root"] not in self._own:
            outer = locate(os.path.dirname(place["root"]))
            if _is_plain(outer) or outer["root"] == self._home or len(outer["root"]) >= len(place["root"]):
                break
            place = outer
        return place

    def _plain_project_at(self, folder: str) -> Workplace | None:
        """A plain folder, or one that is gone, draws work only if it is a project already."""
        if folder == self._home or self._is_temporary(folder):
            return None
        if any(is_within(root, folder) for root in self._own):
            return None
        place = locate(folder)
        is_known = identity.is_known(self._db, place) if self._db else folder in self._known_folders
        return Workplace(identity.find(self._db, place), place["root"], is_plain=True) if is_known else None

    def _shared_with_own(self, folder: str) -> str:
        """Returns the nearest folder above this one that also holds one of the session's own."""
        while not any(is_within(root, folder) for root in self._own) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return folder

    def _is_temporary(self, folder: str) -> bool:
        """For a session that runs in a temporary folder itself, its neighbours are as real as it is."""
        named = [os.environ.get(name, "") for name in _TEMPORARY_VARIABLES]
        for temporary in map(os.path.realpath, filter(None, [*_TEMPORARY_FOLDERS, *named])):
            if is_within(folder, temporary) and not any(is_within(root, temporary) for root in self._own):
                return True
        return False


def _own_workplace(root: str, project: str) -> Workplace:
    """One that is gone is taken for a repository: nothing inside it can be told from it any longer."""
    return Workplace(project, root, is_plain=os.path.isdir(root) and _is_plain(locate(root)))


def _is_plain(place: Place) -> bool:
    return place["keys"][0].startswith(FOLDER_KEY)


def _is_hidden(path: str) -> bool:
    names = path.replace("\\", "/").split("/")
    return any(name.startswith(".") and name not in (".", "..") for name in names)
