"""Each project's brief source as one small file, which a hook can read whatever state the database is in."""

from __future__ import annotations

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.model.plain import BriefMemory, BriefSource
    from engram_core.store.connection import Connection

FORMAT = 5
_RELEASED_FORMAT = 3
_EMPTY: BriefSource = {
    "points": [],
    "preferences": [],
    "friction": {},
    "manual_handoffs": [],
    "pinned": [],
    "last_work": None,
    "knowledge": [],
    "threads": [],
    "requests": [],
    "unlisted": False,
    "name": "",
    "memories": 0,
}


def path_of(folder: DataFolder, project: str) -> str:
    return folder.file(paths.BRIEFS, f"{project}.json")


def cached_projects(folder: DataFolder) -> set[str]:
    return {name.removesuffix(".json") for name in paths.names_in(folder.file(paths.BRIEFS))}


def load(folder: DataFolder, db: Connection | None, project: str, now: float) -> BriefSource:
    """Returns the project's brief source: from its file, or else from the database, or else an empty one."""
    cached = _read(path_of(folder, project))
    if cached is not None:
        return cached
    if db is None:
        return _EMPTY
    from engram_core.store.brief_source import brief_source

    return brief_source(db, project, now)


def _read(path: str) -> BriefSource | None:
    """Returns None if the file is missing, damaged or in an unknown format."""
    try:
        stored: Any = jsontext.read_object(path)
    except (ValueError, OSError):
        return None
    # The first session after an upgrade has only the old file, as the database has yet to be migrated.
    if stored.get("format") == _RELEASED_FORMAT and "notes" in stored:
        stored = _upgraded(stored)
    if stored.get("format") != FORMAT or not all(key in stored for key in _EMPTY):
        return None
    source: BriefSource = stored
    return source


def _upgraded(old: dict[str, Any]) -> dict[str, Any]:
    return {
        **_EMPTY,
        **old,
        "format": FORMAT,
        "manual_handoffs": old["notes"],
        "preferences": [_known_by_text(text, pinned=False) for text in old.get("preferences", [])],
        "pinned": [_known_by_text(text, pinned=True) for text in old.get("pinned", [])],
    }


def _known_by_text(text: str, pinned: bool) -> BriefMemory:
    return {
        "id": "",
        "text": text,
        "origin": "",
        "pinned": pinned,
        "files": [],
        "branch": "",
        "weight": 0,
        "stems": "",
    }
