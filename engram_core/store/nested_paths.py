"""Repairs the paths that releases before format 8 stored from above a nested worktree."""

from engram_core.store import sightings, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.system import worktrees


def repair(db: Connection) -> None:
    """Turns `.worktrees/jwt/src/a.py` into `src/a.py`, and has the patterns counted again."""
    for session, root in db.execute("SELECT n, root FROM sessions WHERE root != ''").fetchall():
        steps = step_log.read(db, session)
        has_changed = False
        for step in steps:
            may_be_nested = step.kind != "run" and step.target.startswith(".") and "worktree" in step.target
            if (
                may_be_nested
                and step.tool
                and (path := worktrees.path_in_checkout(f"{root}/{step.target}", root))
            ):
                step.target = path
                has_changed = True
        if has_changed:
            with transaction(db):
                step_log.replace(db, session, steps)
                sightings.look_again(db, session)
