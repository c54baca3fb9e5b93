"""Each project's brief source as one small file, which a hook can read whatever state the database is in."""

from __future__ import annotations

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.store import resume
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from engram_core.model.plain import BriefSource
    from engram_core.store.connection import Connection

FORMAT = 3
_EMPTY: BriefSource = {
    "points": [], "preferences": [], "friction": {}, "notes": [], "pinned": [], "name": "", "memories": 0,
}  # fmt: skip


def path_of(folder: DataFolder, project: str) -> str:
    return folder.file(paths.BRIEFS, f"{project}.json")


def cached_projects(folder: DataFolder) -> set[str]:
    return {name.removesuffix(".json") for name in paths.names_in(folder.file(paths.BRIEFS))}


def load(folder: DataFolder, db: Connection | None, project: str, now: float) -> BriefSource:
    try:
        cached: Any = jsontext.read_object(path_of(folder, project))
        if cached["format"] == FORMAT and cached.keys() >= _EMPTY.keys():
            return cached  # type: ignore[no-any-return]
    except (ValueError, KeyError, OSError):
        pass
    return resume.brief_source(db, project, now) if db else _EMPTY
