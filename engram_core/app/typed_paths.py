"""Makes the files and cues that are typed for a memory relative to its repository, and checks the cues."""

import os
import posixpath
from dataclasses import replace

from engram_core import limits, project
from engram_core.app import scope
from engram_core.app.core import Core
from engram_core.errors import Invalid
from engram_core.memories.wording import Wording
from engram_core.model import cues
from engram_core.model.moment import FILE
from engram_core.model.plain import Place
from engram_core.store import projects
from engram_core.text import globs


def for_new_memory(given: Wording, place: Place | None) -> Wording:
    """Raises Invalid for a cue that would never come up. No file is refused."""
    if not given.files and not given.cues:
        return given
    return _resolved(given, place["root"] if place else _current_repository())


def for_edit(core: Core, given: Wording, project_id: str) -> Wording:
    """The same, for a memory of that project, which may be edited from anywhere."""
    place = project.locate(_current_folder())
    if scope.project_at(core, place) == project_id:
        return for_new_memory(given, place)
    is_known = project_id in projects.names(core.db)
    return for_new_memory(given, scope.place_of_project(core, project_id) if is_known else None)


def _resolved(given: Wording, root: str) -> Wording:
    here = _current_folder()
    files = given.files and [_file_from_root(file, root, here) for file in given.files]
    its_cues = given.cues and [_checked_cue(cue, root, here) for cue in given.cues]
    return replace(given, files=files, cues=its_cues)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # it was removed under a process that runs for long
        return os.sep


def _current_repository() -> str:
    place = project.locate(_current_folder())
    return "" if place["keys"][0].startswith(project.FOLDER_KEY) else place["root"]


def _file_from_root(file: str, root: str, here: str) -> str:
    if not root or os.path.isabs(file) or not _is_meant_from_here(file, root, here):
        return file
    from_root = project.relative_to(root, os.path.join(here, file))
    return from_root if 0 < len(from_root) <= limits.PATH else file


def _is_meant_from_here(path: str, root: str, here: str) -> bool:
    """Returns whether it was typed in a subfolder, and names something there and not at the top."""
    start = globs.fixed_folders(path)
    if not start or not project.relative_to(root, here) or not os.path.exists(os.path.join(here, start)):
        return False
    return path.startswith(("./", "../")) or not os.path.exists(os.path.join(root, start))


def _checked_cue(cue: str, root: str, here: str) -> str:
    if len(cue) > limits.PATH:
        return cue  # the gate refuses it for its length
    cues.check(cue)
    kind, glob = cues.parse(cue)
    if kind != FILE or not glob:
        return cue
    from_root = _glob_from_root(glob, root, here)
    if not from_root:
        raise Invalid(
            f"the cue {cue} is outside the repository, where no file brings up a cue",
            "give a path from the repository's top, a command or a phrase",
        )
    return f"{FILE}:{from_root}"


def _glob_from_root(glob: str, root: str, here: str) -> str:
    """Returns "" for one that is outside the repository."""
    ending = "/" if glob.endswith("/") else ""
    tidy = posixpath.normpath(glob)
    is_dotted = glob.partition("/")[0] in (".", "..") or tidy.startswith("..")
    if glob.startswith("~/") or _is_absolute(glob, root):
        path = os.path.expanduser(glob)
    elif is_dotted or ("/" in tidy and root and _is_meant_from_here(glob, root, here)):
        is_inside = root and project.relative_to(root, here)
        path = os.path.join(here if is_inside else root, glob)
    else:
        return tidy + ending

    if not root:
        return tidy + ending if glob.startswith("./") and not tidy.startswith("..") else ""
    if os.path.realpath(path) == root:
        return globs.ANY_FOLDERS
    relative = project.relative_to(root, path)
    if not relative:
        return ""
    anchor = "" if "/" in relative else "/"  # one name alone would match in any folder
    return anchor + relative + ending


def _is_absolute(glob: str, root: str) -> bool:
    """`/billing/*.py` starts at the repository's top, unless only the disk has such a folder."""
    if not os.path.isabs(glob):
        return False
    if os.path.splitdrive(glob)[0] or (root and project.relative_to(root, glob)):
        return True
    top = glob.lstrip("/").partition("/")[0]
    return os.path.exists(f"/{top}") and not (root and top and os.path.exists(os.path.join(root, top)))
