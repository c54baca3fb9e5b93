"""Tells the user, once, of each conflict between a memory of theirs and a teammate's."""

from engram_core.app.core import Core
from engram_core.store import origins
from engram_core.store.database import transaction
from engram_core.sync import conflicts, team
from engram_core.sync.conflicts import Conflict
from engram_core.sync.store import conflicts as stored_pairs
from engram_core.text.strings import counted

_NOTICE = "team-conflicts"


def post_conflicts(core: Core) -> None:
    """Keeps the notice current. It quotes no memory, as it would outlast a forget."""
    with transaction(core.db):
        standing = [each for each in conflicts.prune_and_list(core.db) if _is_with_a_teammate(core, each)]
        untold = [each for each in standing if stored_pairs.mark_told(core.db, each.pair)]
        if untold or not standing:
            core.notices.clear(_NOTICE)  # so that a new conflict is told, even if an earlier one was
        if untold or (standing and core.notices.was_posted(_NOTICE)):
            cause = f"{counted(len(standing), 'conflict')} between your memories and a teammate's"
            core.notices.post(_NOTICE, f"{cause}; see `{core.command} conflicts --all-projects`")


def _is_with_a_teammate(core: Core, conflict: Conflict) -> bool:
    """Whether one side is the team's and one is the user's, as a memory or as a wording of a copy."""
    first = conflict.first
    second = conflict.second
    if not first.memory.team and not second.memory.team:
        return False
    if not first.memory.team or not second.memory.team or team.own_source(core.db, first.memory):
        return True
    return not origins.own_devices(core.db).isdisjoint([first.device, second.device])
