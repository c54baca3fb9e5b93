"""Finds wiki pages on disk by their content, whatever a user or a sync client has named them.

`uninstall.sh` imports this module without the dependencies.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

_HEAD_CHARACTERS = 4096  # in which a page's id is looked for
_SKIPPED_FOLDERS = (".git", "node_modules")
# Where Obsidian, Syncthing, Resilio Sync and Dropbox keep old files, at the top of a vault or share.
_ARCHIVES = (".trash", ".stversions", ".sync/Archive", ".dropbox.cache")


def stamp_of(root: str, path: str) -> str:
    """Returns a text that changes whenever the page's file does, or "" if that is missing."""
    try:
        stat = os.stat(os.path.join(root, path))
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def id_in(file: Path) -> str:
    """Returns the ID of the line "engram: ID", a property or a comment in the table's file, or else ""."""
    try:
        if not file.is_file():
            return ""
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            head = stream.read(_HEAD_CHARACTERS)
    except OSError:
        return ""
    if not head.lstrip().startswith(("---", "#")):
        return ""
    for line in head.splitlines():
        words = line.lstrip("# ").replace('"', "").replace("'", "").split()
        if len(words) == 2 and words[0] == "engram:":
            return words[1]
    return ""


def copies(root: str, pages: Collection[Path]) -> dict[Path, str]:
    """Returns each page's file in the wiki or in an archive above it, with its id, apart from `pages`."""
    folders = [Path(root)]
    for parent in Path(root).parents:
        folders += [parent / archive for archive in _ARCHIVES]
    found = {}
    for folder in folders:
        for file in _files_under(folder):
            page_id = "" if file in pages else id_in(file)
            if page_id:
                found[file] = page_id
    return found


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if name not in _SKIPPED_FOLDERS)
        for name in sorted(names):
            yield Path(parent, name)
