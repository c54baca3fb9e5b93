"""Events that are kept in files, outside the database. Hooks import this.

The spool holds the events that a hook could not write to the database, until `spool.drain` applies them.
The `off` folder holds a marker for each session that ran with Engram off and for each excluded project,
so that a database that is new, or restored from a backup, learns of them. A marker is an event too.
"""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.data_folder import DataFolder
    from engram_core.model.plain import Event, Place

_KEPT_FOR = 90 * 86400  # Claude Code deletes a transcript after 30 days
_MARKER_PREFIX = "0-"  # sorts before any time, so that markers are applied before other events
_EXCLUSION_PREFIX = f"{_MARKER_PREFIX}project-"
_LONGEST_SESSION_NAME = 200


def add_to_spool(folder: DataFolder, event: Event) -> None:
    if event["kind"] == "off":
        name = _session_marker_name(event)  # one file a session: with Engram off, no worker drains them
    else:
        name = f"{event['time']:017.6f}-{os.getpid()}.json"
    paths.write_whole(folder.file(paths.SPOOL, name), jsontext.dumps(event))


def spooled(folder: DataFolder) -> list[str]:
    """Returns the paths of the spooled events, in the order in which to apply them."""
    return _files_in(folder.file(paths.SPOOL))


def mark_session_off(folder: DataFolder, event: Event) -> None:
    path = folder.file(paths.OFF, _session_marker_name(event))
    if not os.path.exists(path):
        paths.write_whole(path, jsontext.dumps(event))


def write_exclusion_marker(folder: DataFolder, project: str, place: Place) -> None:
    event: Event = {"kind": "exclude", "agent": "", "session": "", "time": 0, "place": place}
    paths.write_whole(_exclusion_marker_path(folder, project), jsontext.dumps(event))


def remove_other_exclusion_markers(folder: DataFolder, excluded_projects: list[str]) -> None:
    kept = [_exclusion_marker_path(folder, project) for project in excluded_projects]
    for path in exclusion_markers(folder):
        if path not in kept:
            paths.remove(path)


def exclusion_markers(folder: DataFolder) -> list[str]:
    prefix = folder.file(paths.OFF, _EXCLUSION_PREFIX)
    return [path for path in _files_in(folder.file(paths.OFF)) if path.startswith(prefix)]


def _exclusion_marker_path(folder: DataFolder, project: str) -> str:
    return folder.file(paths.OFF, f"{_EXCLUSION_PREFIX}{project}.json")


def spool_markers(folder: DataFolder) -> None:
    """Copies every marker to the spool, for a database that is new or older than the markers."""
    for path in _files_in(folder.file(paths.OFF)):
        paths.write_whole(folder.file(paths.SPOOL, os.path.basename(path)), paths.read_text(path))


def prune(folder: DataFolder, now: float) -> None:
    """Deletes old files, as a spool that nothing drains must not grow for ever.

    A marker in the spool stays until it is applied, and an exclusion's stays for as long as it holds.
    """
    never_pruned = (folder.file(paths.SPOOL, _MARKER_PREFIX), folder.file(paths.OFF, _EXCLUSION_PREFIX))
    for path in spooled(folder) + _files_in(folder.file(paths.OFF)):
        if path.startswith(never_pruned):
            continue
        try:
            if now - os.path.getmtime(path) > _KEPT_FOR:
                os.unlink(path)
        except FileNotFoundError:
            pass  # another process has drained or pruned it


def _session_marker_name(event: Event) -> str:
    safe_id = event["session"].encode().hex()[:_LONGEST_SESSION_NAME]
    return f"{_MARKER_PREFIX}{safe_id}.json"


def _files_in(directory: str) -> list[str]:
    return [os.path.join(directory, name) for name in paths.names_in(directory)]
