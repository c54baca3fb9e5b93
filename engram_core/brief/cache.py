"""Each project's brief source as one small file, which a hook can read whatever state the database is in."""

from __future__ import annotations

from engram_core import jsontext, paths
from engram_core.store import resume

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from engram_core.shapes import BriefSource

FORMAT = 1


def path_of(project: str) -> str:
    return paths.data(paths.BRIEFS, f"{project}.json")


def cached_projects() -> set[str]:
    return {name.removesuffix(".json") for name in paths.names_in(paths.data(paths.BRIEFS))}


def load(db: Connection | None, project: str, now: float) -> BriefSource:
    try:
        cached = jsontext.read_object(path_of(project))
        if cached["format"] == FORMAT:
            return {
                "points": cached["points"],
                "preferences": cached["preferences"],
                "friction": cached["friction"],
            }
    except (ValueError, KeyError, OSError):
        pass
    return resume.brief_source(db, project, now) if db else {"points": [], "preferences": [], "friction": {}}
