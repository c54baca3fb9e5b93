"""Finds where a session is at work, which may not be the folder that it stands in.

The worker decides that, and keeps it in `session_moves`. Hooks import this once a session has strayed.
"""

from __future__ import annotations

import os

from engram_core.project import locate
from engram_core.store import identity
from engram_core.store.workplaces import Workplaces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Event, Place
    from engram_core.store.connection import Connection


def place_of_event(db: Connection, event: Event) -> Place:
    """After `/clear`, a session is at work where the one before it in the same terminal was."""
    session_id = event["session"]
    if event["kind"] == "start" and event.get("detail") == "clear":
        query = """
            SELECT id FROM sessions WHERE pid = :pid AND agent = :agent AND id != :session
            AND substr(id, 9, 1) != '~' AND (end_reason IN ('clear', 'swept') OR ended_at IS NULL)
            ORDER BY seen_at DESC LIMIT 1
        """
        (session_id,) = db.execute(query, event).fetchone() or (session_id,)
    return place_of(db, event["agent"], session_id, event["place"])


def is_away(db: Connection, event: Event) -> bool:
    """Returns whether the event's place is in another project than its session began in."""
    query = """
        SELECT coalesce(nullif(began_in, ''), root) FROM sessions LEFT JOIN session_moves ON session = n
        WHERE id = :session AND agent = :agent AND root != ''
    """
    row = db.execute(query, event).fetchone()
    if row is None or not os.path.isdir(row[0]):
        return False
    return identity.find(db, locate(row[0])) != identity.find(db, event["place"])


def place_of(db: Connection, agent: str, session_id: str, stands_at: Place) -> Place:
    """Returns the place whose memory the session is told and adds to."""
    query = """
        SELECT project, root, coalesce(nullif(worktree, ''), root), began_in, stands_in, works_in
        FROM sessions LEFT JOIN session_moves ON session = n
        WHERE id = ? AND agent = ? AND root != '' AND NOT off
    """
    row = db.execute(query, (session_id, agent)).fetchone()
    if row is None:
        return stands_at
    project, root, worktree, began_in, stands_in, works_in = row
    working_folder = worktree if works_in in (None, "", root) else works_in
    if not os.path.isdir(working_folder):
        return stands_at
    working = locate(working_folder)
    project_here = identity.find(db, stands_at)
    if project_here == identity.find(db, working) or identity.is_excluded(db, working):
        return stands_at

    own = {folder: identity.find(db, locate(folder)) for folder in (began_in, stands_in, works_in) if folder}
    own[root] = project
    here = Workplaces(db, own).of_folder(stands_at["root"])
    if here is None or here.project == own[stands_in or root] or here.is_above(working["root"]):
        return working
    # It has come here since the worker last read it.
    return stands_at if here.project == project_here else locate(here.root)
