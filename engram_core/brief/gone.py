"""Tells that the files which a memory is about no longer exist. Hooks import this."""

import os

MARK = "its files are gone"
_MOST_SUBFOLDERS = 30


def are_gone(files: list[str], root: str) -> bool:
    """Returns False where that cannot be told, as for a glob or a project that has no folder here."""
    if not files or not os.path.isdir(root) or any(char in file for file in files for char in "*?{"):
        return False
    paths = [os.path.expanduser(file) for file in files]
    if _any_exists(root, paths):
        return False
    # A path that was stored as it was typed may start in a subfolder.
    try:
        subfolders = [entry.path for entry in os.scandir(root) if entry.is_dir()]
    except OSError:
        return False
    return not any(_any_exists(folder, paths) for folder in subfolders[:_MOST_SUBFOLDERS])


def _any_exists(folder: str, paths: list[str]) -> bool:
    return any(os.path.exists(os.path.join(folder, path)) for path in paths)
