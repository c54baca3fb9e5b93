"""Setting and listing handoffs."""

import time

from engram_core import limits
from engram_core.app import changes, scope
from engram_core.app.core import Core
from engram_core.app.results import HandoffInfo, handoff_of
from engram_core.memories import gate
from engram_core.memories.wording import clean_text
from engram_core.model.plain import Place
from engram_core.model.policy import Actor
from engram_core.store import handoffs, projects


def set_handoff(core: Core, actor: Actor, place: Place, text: str) -> HandoffInfo:
    """Stores the manual handoff that the next brief on the place's branch leads with."""
    clean = clean_text(text, core.redactor(), "the handoff", limits.HANDOFF)
    with changes.changing(core, "handoff", actor):
        source = gate.HandoffSource(
            project=changes.project_to_write(core, place),
            agent=actor.name,
            branch=place["branch"],
            as_of=time.time(),
        )
        handoff = gate.add_handoff(core.db, gate.HandoffText(clean), source)
        return handoff_of(handoff, projects.names(core.db))


def list_handoffs(core: Core, place: Place | None, most: int | None) -> list[HandoffInfo]:
    """Returns the newest first. With `most` None, all of them."""
    newest = handoffs.newest(core.db, scope.project_at(core, place), most)
    project_names = projects.names(core.db)
    return [handoff_of(handoff, project_names) for handoff in newest]
