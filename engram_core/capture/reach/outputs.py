"""Finds the folders whose files a text shows. A folder that it only lists, as `ls` does, is not one."""

import os
import re
from collections.abc import Iterable

from engram_core.capture.reach.paths import paths_in_prose, resolved
from engram_core.text.regexes import regex

# The folder of the file that starts a line of output, as in `client/a.py:1:x`. A bare `client/` has none.
_LISTED_FOLDER = regex(r"^((?:[A-Za-z]:)?[^:\t\n]{1,1000})[/\\][^:/\\\s]", re.MULTILINE)
_COLOUR = regex(r"\x1b\[[\d;]*[mK]")
_WEB_ADDRESS = regex(r"\bhttps?://\S+")
_EXTENSION = regex(r"\.\w{1,8}\Z")


def folders_in_output(output: str, cwd: str, named: Iterable[str]) -> set[str]:
    """`named` has the paths that the call named, since its output may be relative to any of them."""
    text = _COLOUR.sub("", output)
    starts = [path for path in named if os.path.isdir(path)]
    listed = set(_LISTED_FOLDER.findall(text))
    folders = {resolved(folder, cwd) for folder in listed}
    for start in starts:
        candidates = (resolved(folder, start) for folder in listed)
        folders.update(filter(os.path.isdir, candidates))
    return folders | folders_in_text(text, cwd, starts)


def folders_in_text(text: str, cwd: str, other_starts: Iterable[str] = ()) -> set[str]:
    """A relative path must look real, as `client/server` and `import "../client/api"` name no file."""
    written = {path.rstrip("/\\") for path in paths_in_prose(_WEB_ADDRESS.sub("", text))}
    written.discard("")
    relative = {path for path in written if not os.path.isabs(resolved(path, ""))}
    files = {resolved(path, "") for path in written - relative}
    for path in relative:
        file = resolved(path, cwd)
        if os.path.exists(file) or (_EXTENSION.search(path) and os.path.isdir(os.path.dirname(file))):
            files.add(file)
    for start in other_starts:
        candidates = (resolved(path, start) for path in relative)
        files.update(filter(os.path.exists, candidates))
    return {os.path.dirname(file) for file in files}
