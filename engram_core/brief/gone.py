"""Tells that the files which a memory is about no longer exist. Hooks import this."""

import os

MARK = "its files are gone"


def are_gone(files: list[str], root: str) -> bool:
    """Returns False where that cannot be told, as for a glob or a project that has no folder here."""
    if not files or not os.path.isdir(root) or any("*" in file for file in files):
        return False
    return not any(os.path.exists(os.path.join(root, os.path.expanduser(file))) for file in files)
