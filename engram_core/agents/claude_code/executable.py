"""Finds a `claude` that is on no PATH, as an editor's or Claude Desktop's is.

The worker does this, because without /proc it takes imports that are too slow for a hook.
"""

import os

from engram_core import paths
from engram_core.agents.claude_code import client_pid, is_client
from engram_core.data_folder import DataFolder
from engram_core.text.regexes import regex

_VERSION = regex(r"\d+\.\d+\.\d+")
_BUILD = regex(r"[0-9a-f]{8,64}")  # Desktop has a folder for each, inside that of the version


def remember_running(folder: DataFolder) -> None:
    """Notes the executable of the session that this process came from, if there is one."""
    pid = client_pid()
    if pid is None:
        return
    from engram_core.system.executables import executable_of

    path = executable_of(pid)
    if is_client(path) and path != paths.read_text(folder.file(paths.LAST_CLIENT)):
        paths.write_whole(folder.file(paths.LAST_CLIENT), path)


def other_versions(path: str) -> list[str]:
    """Returns the files that have the same place in another version's folder, the newest first."""
    import glob

    parts = path.split(os.sep)
    versioned = [position for position, part in enumerate(parts) if _VERSION.search(part)]
    if not versioned:
        return []
    position = versioned[-1]
    inside = [glob.escape(part) for part in parts[position + 1 :] if not _BUILD.fullmatch(part)]
    above = [glob.escape(part) for part in parts[:position]]
    name = _VERSION.sub("[0-9]*.[0-9]*.[0-9]*", glob.escape(parts[position]), count=1)

    found = glob.glob(os.sep.join([*above, name, *inside]))
    if inside:
        in_builds = glob.glob(os.sep.join([*above, name, "*", *inside]))
        found += [file for file in in_builds if _BUILD.fullmatch(file.split(os.sep)[position + 1])]
    ranked = [(_version_in(file.split(os.sep)[position]), file) for file in found if _is_trusted(file)]
    return [file for _, file in sorted(ranked, reverse=True)]


def _version_in(name: str) -> list[int]:
    version = _VERSION.search(name)
    return [int(number) for number in version[0].split(".")] if version else []


def _is_trusted(file: str) -> bool:
    """In a shared folder, another user could have put something there."""
    if not os.path.isfile(file):
        return False
    return not hasattr(os, "getuid") or os.stat(file).st_uid in (0, os.getuid())
