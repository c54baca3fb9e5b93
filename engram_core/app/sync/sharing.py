"""Sharing memories with a project's team, one by one or by a rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from engram_core.app import lookup
from engram_core.app.capture import require_on
from engram_core.app.changes import publishing
from engram_core.app.core import Core
from engram_core.app.sync import team_notices
from engram_core.app.sync.linked import OWN_DEVICES, find_link, link_at, link_of
from engram_core.app.sync.run import one_at_a_time, send_withdrawals
from engram_core.errors import Invalid, NotAllowed, WrongState
from engram_core.model.memory import Memory
from engram_core.model.plain import Place
from engram_core.model.policy import THE_USER
from engram_core.model.team_rule import KINDS
from engram_core.model.wishes import Wish
from engram_core.store import outbox, undo_marks
from engram_core.sync import decisions, links, team, wish_log
from engram_core.sync.store import channels

RULE_KINDS = ("decision", "fact", "bugfix")  # what a rule may share

_ADD_AS_A_DECISION = "add it as a decision of the project"
_SEE_THE_LIST = "`engram list` shows your active memories"


@dataclass(frozen=True)
class Sharing:
    id: str
    shared: bool
    text: str  # as the team gets it; empty after a withdrawal
    warnings: Sequence[str] = ()  # the targets that a withdrawal has not reached, while Engram is off


@dataclass(frozen=True)
class ShareRule:
    rule: tuple[str, ...]  # the kinds that are shared without asking


def share(core: Core, typed_id: str) -> Sharing:
    """Gives the team of the memory's project an anonymised copy, which follows later edits."""
    require_on(core)
    with publishing(core):
        memory = _shareable(core, typed_id)
        if memory.state != "active":
            raise WrongState(f"{memory.id} is {memory.state}", _SEE_THE_LIST)
        earlier = _share_made_elsewhere(core, memory.project)
        if earlier:
            text = team.ask_other_devices_to_share(core.db, memory, earlier)
        else:
            text = team.share(core.db, link_of(core, memory.project), memory).text
        undo_marks.add_final(core.db, "share")
    return Sharing(memory.id, shared=True, text=text)


def _share_made_elsewhere(core: Core, project: str) -> Wish | None:
    """Returns the project's last share, if only the user's other devices can be in its team."""
    linked = links.opened(core.db)
    if find_link(core, linked, project) or not find_link(core, linked, OWN_DEVICES):
        return None
    return wish_log.last_share_in(core.db, project)


def withdraw(core: Core, typed_id: str) -> Sharing:
    """Keeps the memory, and what descends from it, from every team. It works wherever the memory is."""
    with publishing(core):
        memory = lookup.memory(core, THE_USER, typed_id)
        if memory.team:
            raise NotAllowed(f"{memory.id} is the team's, and only its author withdraws it", _SEE_THE_LIST)
        team.withdraw(core.db, links.opened(core.db), memory)
        undo_marks.add_final(core.db, "share")
    warnings = []
    if core.settings.off:  # no sync will follow
        warnings = send_withdrawals(core)
    return Sharing(memory.id, shared=False, text="", warnings=warnings)


def _shareable(core: Core, typed_id: str) -> Memory:
    """Returns the memory, unless it is a preference, is global, or came from the team."""
    memory = lookup.memory(core, THE_USER, typed_id)
    if memory.kind not in KINDS:
        raise NotAllowed(f"{memory.id} is a preference, which is never shared", _ADD_AS_A_DECISION)
    if not memory.project:
        raise NotAllowed(f"{memory.id} is global, which is never shared", _ADD_AS_A_DECISION)
    if memory.team:
        raise WrongState(f"{memory.id} is the team's already", _SEE_THE_LIST)
    return memory


def rule_of(core: Core, place: Place) -> ShareRule:
    require_on(core)
    return ShareRule(link_at(core, place).rule)


def set_rule(core: Core, place: Place, kinds: Sequence[str]) -> ShareRule:
    """Shares the project's memories of these kinds, past and future. With none, no more are shared.

    That covers what arises at the place as it is now: under its present remote, or else in that very clone.
    """
    require_on(core)
    for kind in kinds:
        if kind not in RULE_KINDS:
            raise Invalid(f"a rule cannot share the kind {kind}", f"choose from {', '.join(RULE_KINDS)}")
    link = link_at(core, place)
    changed = replace(link, rule=tuple(dict.fromkeys(kinds)))
    with one_at_a_time(core):
        links.save(core.db, [changed if each == link else each for each in links.load(core.folder)])
    with publishing(core):
        if kinds:
            decisions.accept_home(core.db, link.id, place)
            channels.update(core.db, link.id, due=True)
        outbox.hurry(core.db)
    team_notices.post_paused_rules(core)
    return ShareRule(changed.rule)
