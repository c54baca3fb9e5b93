"""`~/.local/bin/engram`: the link to the launcher that puts the command on the PATH."""

import os
from pathlib import Path

from engram_core import paths
from engram_core.data_folder import DataFolder

_LINK = "~/.local/bin/engram"


def create(folder: DataFolder) -> None:
    """Makes the link, unless something has that name already."""
    if os.name != "posix":
        return  # Windows asks for a privilege to link
    link = Path(_LINK).expanduser()
    if not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(folder.file(paths.LAUNCHER))


def remove(folder: DataFolder) -> None:
    """Deletes the link, if it leads to this data folder's launcher."""
    link = Path(_LINK).expanduser()
    if link.is_symlink() and os.readlink(link) == folder.file(paths.LAUNCHER):
        link.unlink()
