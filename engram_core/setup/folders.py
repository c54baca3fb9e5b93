"""Removes a folder that Engram made, unless someone has put something into it."""

import os
from contextlib import suppress


def remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)
