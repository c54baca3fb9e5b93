"""The active memories' cues, in the form that a hook looks them up in. Hooks import this."""

from __future__ import annotations

from collections import namedtuple

from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.store.connection import Connection

_MOST_CANDIDATES = 500
_OF_PROJECT = "project IN ('', :project) AND (by_hand OR :with_models)"

Trigger = namedtuple("Trigger", ["kind", "subject", "memory", "by_hand"])


def any_for_prompts(db: Connection, project: str, with_models: bool) -> bool:
    query = f"SELECT 1 FROM triggers WHERE {_OF_PROJECT} AND kind IN ('phrase', 'file')"
    return bool(db.execute(query, {"project": project, "with_models": with_models}).fetchone())


def candidates(
    db: Connection, project: str, anchors: list[str], paths: list[str], with_models: bool
) -> list[Trigger]:
    """Returns the triggers that may match, those that were set by hand first."""
    columns = ", ".join(Trigger._fields)
    query = f"""
        SELECT {columns} FROM triggers WHERE {_OF_PROJECT}
            AND kind IN ('phrase', 'command') AND anchor IN (SELECT value FROM json_each(:anchors))
        UNION ALL SELECT {columns} FROM triggers WHERE :paths != '' AND {_OF_PROJECT}
            AND kind = 'file' AND instr(:paths, anchor)
        ORDER BY by_hand DESC LIMIT {_MOST_CANDIDATES}
    """
    values = {
        "project": project,
        "with_models": with_models,
        "anchors": jsontext.dumps(anchors),
        "paths": "\n".join(paths),
    }
    return [Trigger(*row) for row in db.execute(query, values)]


def projects_with_tool_cues(db: Connection, with_models: bool) -> set[str]:
    """An empty id stands for a global memory's."""
    query = "SELECT DISTINCT project FROM triggers WHERE kind != 'phrase' AND (by_hand OR ?)"
    return {project for (project,) in db.execute(query, (with_models,))}
