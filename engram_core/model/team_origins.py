"""Which memories did not arise in a team's project, so that its rule must not share them."""

from collections.abc import Collection, Mapping
from typing import Literal

from engram_core.model import homes
from engram_core.model.lineage import Lineage, Source
from engram_core.model.team import Team

Foreign = Literal[
    "imported",
    "global",  # it was global once
    "preference",  # it was a preference once
    "elsewhere",  # it arose in another project, or under another remote
]


def foreign_memories(
    sources: Mapping[str, Source], lineage: Lineage, with_wishes: Collection[str], team: Team
) -> dict[str, Foreign]:
    """Returns why each is foreign, by its id. That passes to its successors, until one is shared."""
    to_visit = []
    for memory_id, source in sources.items():
        reason = _why_foreign(source, team)
        if reason:
            to_visit.append((memory_id, reason))

    found: dict[str, Foreign] = {}
    while to_visit:
        memory_id, reason = to_visit.pop()
        if memory_id in found or memory_id in with_wishes or sources[memory_id].copy_history:
            continue
        found[memory_id] = reason
        to_visit += [(successor_id, reason) for successor_id in lineage.successors_of(memory_id)]
    return found


def _why_foreign(source: Source, team: Team) -> Foreign | None:
    if any(team.is_import(change) for change in source.history if "text" in change.fields):
        return "imported"
    if any(change.fields.get("project") == "" for change in source.history):
        return "global"
    if "preference" in source.values_of("kind"):
        return "preference"
    if source.split_from:
        return None  # it has no home of its own, and goes by the memory that it was split from
    if not homes.is_accepted(source.first, team.homes):
        return "elsewhere"
    return None
