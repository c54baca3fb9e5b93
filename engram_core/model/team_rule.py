"""The one rule for what may leave for a team. It reads and writes nothing.

The owner's latest wish decides. Without one, a withdrawal passes to whatever descends from the withdrawn
memory, what the team has already stays shared, and the team's rule shares what arose in its own project.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from engram_core.model import homes, shares, wishes
from engram_core.model.lineage import Lineage, Source
from engram_core.model.memory import USER, Change
from engram_core.model.wishes import Wish

KINDS = ("decision", "fact", "bugfix", "discovery", "reference")  # those that can be shared
COPIED_FIELDS = ("kind", "topic", "text", "tags", "files", "time", "state")
TEAMMATE = "teammate "  # before an author's name, so that no teammate can pass for the user

_WORD_FIELDS = ("topic", "text", "tags", "files")
_LIFE_FIELDS = ("state", "kind")  # a change to these can end a memory, or bring it back
_RENUMBERED = "-adopted"  # after the id of a device that has had to renumber an entry

Ruling = Literal[
    "shared",
    "withdrawn",
    "descends",  # from a withdrawn memory
    "inactive",  # replaced, retracted, forgotten or made a preference
    "unasked",  # neither a wish nor the rule names it
    "anothers",  # a teammate has the same memory by an export, and has shared it
    "imported",
    "global",  # it was global once
    "preference",  # it was a preference once
    "elsewhere",  # it arose in another project, or under another remote
]


@dataclass(frozen=True)
class Team:
    """A team, as one of the user's devices knows it."""

    id: str
    name: str  # the user's, in the team
    kinds: Collection[str]  # those that its rule shares
    homes: homes.Accepted
    own_devices: Collection[str]


@dataclass(frozen=True)
class Decision:
    source: Source
    ruling: Ruling
    wish: Wish | None
    may_update: bool  # the copy may be given what the source says now
    has_stale_words: bool  # the copy still has words from before the last withdrawal

    @property
    def is_shared(self) -> bool:
        return self.ruling == "shared"

    @property
    def is_withdrawn(self) -> bool:
        return self.ruling in ("withdrawn", "descends")

    @property
    def basis(self) -> shares.Basis:
        """What an entry that carries out this decision rests on."""
        wish_clock = self.wish.clock if self.wish else 0
        if self.ruling == "inactive":
            return shares.Basis(wish_clock, _last_clock_of(self.source, _LIFE_FIELDS))
        return shares.Basis(wish_clock, _last_clock_of(self.source, COPIED_FIELDS))


def decide(sources: Iterable[Source], team: Team) -> dict[str, Decision]:
    """Returns the decision on each of a project's memories, by its id."""
    by_id = {source.memory.id: source for source in sources}
    lineage = Lineage(by_id.values())
    latest_wishes = {}
    for memory_id, source in by_id.items():
        wish = wishes.latest(_wishes_of(source, team))
        if wish:
            latest_wishes[memory_id] = wish
    exempt = {memory_id for memory_id, source in by_id.items() if _was_shared_by_hand_in_0_6(source, team)}
    heirs = lineage.heirs_of_withdrawals(latest_wishes, exempt)
    origins = _foreign_origins(by_id, lineage, latest_wishes, team)

    decisions = {}
    for memory_id, source in by_id.items():
        wish = latest_wishes.get(memory_id)
        ruling = _ruling(source, team, wish, memory_id in heirs, origins.get(memory_id))
        may_update = ruling == "shared" and _may_update(source, team, wish)
        decisions[memory_id] = Decision(source, ruling, wish, may_update, _has_stale_words(source, wish))
    return decisions


def _ruling(source: Source, team: Team, wish: Wish | None, is_heir: bool, origin: Ruling | None) -> Ruling:
    if _is_anothers(source, team):
        return "anothers"
    if wish and not wish.is_share:
        return "withdrawn"
    if is_heir or (not wish and shares.is_withdrawn(source.copy_history)):
        return "descends"
    if not _is_live(source) and not _has_given_way_to_copy(source) and not _is_revived_elsewhere(source):
        return "inactive"
    if wish or source.copy_history:
        return "shared"
    if source.memory.kind not in team.kinds:
        return "unasked"
    return origin or "shared"


def _wishes_of(source: Source, team: Team) -> list[Wish]:
    """Returns the wishes that count in this team, with those that only the copy's history shows."""
    found = shares.wishes_shown_by(source.copy_history)
    for wish in wishes.in_history(source.history):
        is_users = _is_own_device(wish.device, team) or wish.name == team.name
        if not wish.is_share or (wish.team == team.id and is_users):
            found.append(wish)
    return found


def _was_shared_by_hand_in_0_6(source: Source, team: Team) -> bool:
    """0.6.1 logged no wish. A copy that it made, and that the rule does not explain, was asked for."""
    if not source.copy_history or shares.basis_of(source.copy_history[0]):
        return False
    return source.memory.kind not in team.kinds


def _is_live(source: Source) -> bool:
    memory = source.memory
    return memory.state == "active" and memory.kind in KINDS and bool(memory.project)


def _has_given_way_to_copy(source: Source) -> bool:
    """Whether the owner has decided for a teammate's wording of the copy, which then stays."""
    if not source.copy_history or source.memory.state != "superseded":
        return False
    return source.memory.superseded_by == source.copy_history[0].entity_id


def _is_revived_elsewhere(source: Source) -> bool:
    """Whether the copy was taken back for the source's end, and since written by a device that knows more.

    Each end takes the copy back once, whatever else has happened to it, so that no unsent words outlive it.
    """
    ended_at = _last_clock_of(source, _LIFE_FIELDS)
    return shares.last_end_carried_out(source.copy_history) >= ended_at and _is_behind_copy(source)


def _is_behind_copy(source: Source) -> bool:
    """Whether the copy was made from a later state of the source than has reached this device."""
    bases = [shares.basis_of(change) for change in source.copy_history]
    copied_clock = max((basis.source_clock for basis in bases if basis), default=0)
    return source.memory.state != "forgotten" and copied_clock > _last_clock_of(source, COPIED_FIELDS)


def _may_update(source: Source, team: Team, wish: Wish | None) -> bool:
    if not _is_live(source) or _has_imported_words(source, team, wish):
        return False
    wish_clock = wish.clock if wish else 0
    if wish and wish.device and wish_clock > shares.last_wish_carried_out(source.copy_history):
        return True
    if _is_behind_copy(source):
        return False
    # A device that keeps its changes to itself may have taken the copy back. Only a later change undoes that.
    taken_back_for = shares.basis_of_taking_back(source.copy_history)
    if taken_back_for is None or shares.is_withdrawn(source.copy_history):
        return True
    return _last_clock_of(source, _LIFE_FIELDS) > taken_back_for.source_clock


def _has_imported_words(source: Source, team: Team, wish: Wish | None) -> bool:
    """Whether an import has given the memory its text or its last labels, since it was shared by hand."""
    with_text = [change for change in source.history if "text" in change.fields]
    with_words = [change for change in source.history if not change.fields.keys().isdisjoint(_WORD_FIELDS)]
    sharing_devices = {change.device for change in source.copy_history[:1]}
    for change in with_text[-1:] + with_words[-1:]:
        is_asked_for = wish is not None and wish.clock > change.clock
        is_by_sharer = change.device in sharing_devices and change.action != "import"
        was_copied = bool(source.copy_history) and change is source.first
        if _is_import(change, team) and not (is_asked_for or is_by_sharer or was_copied):
            return True
    return False


def _has_stale_words(source: Source, wish: Wish | None) -> bool:
    """This happens where a memory was withdrawn and shared again before this device heard of either."""
    actions = (wishes.UNSHARE, wishes.WITHHOLD)
    withdrawals = [change.clock for change in source.history if change.action in actions]
    if not wish or not wish.is_share or not withdrawals:
        return False
    return shares.has_words_from_before(source.copy_history, min(max(withdrawals), wish.clock))


def _is_anothers(source: Source, team: Team) -> bool:
    """Whether the copy is a teammate's. That happens where an export has given two people one memory."""
    if not source.copy_history:
        return False
    sharing = source.copy_history[0]
    if sharing.author in (USER, TEAMMATE + team.name) or _is_own_device(sharing.device, team):
        return False
    if not _is_own_device(source.first.device, team):
        return True
    # Whoever made the memory has the last word, but a teammate's share is no wish of theirs.
    has_own_wish = any(_is_own_device(wish.device, team) for wish in wishes.in_history(source.history))
    return not has_own_wish and source.memory.state != "forgotten"


def _foreign_origins(
    sources: dict[str, Source], lineage: Lineage, latest_wishes: Collection[str], team: Team
) -> dict[str, Ruling]:
    """Returns why the rule must not share a memory. That passes to its successors, until one is shared."""
    origins: dict[str, Ruling] = {}
    to_visit = []
    for memory_id, source in sources.items():
        origin = _foreign_origin(source, team)
        if origin:
            to_visit.append((memory_id, origin))
    while to_visit:
        memory_id, origin = to_visit.pop()
        if memory_id in origins or memory_id in latest_wishes or sources[memory_id].copy_history:
            continue
        origins[memory_id] = origin
        to_visit += [(successor_id, origin) for successor_id in lineage.successors_of(memory_id)]
    return origins


def _foreign_origin(source: Source, team: Team) -> Ruling | None:
    if any(_is_import(change, team) for change in source.history if "text" in change.fields):
        return "imported"
    if any(change.fields.get("project") == "" for change in source.history):
        return "global"
    if "preference" in source.values_of("kind"):
        return "preference"
    if not source.split_from and not homes.is_accepted(source.first, team.homes):
        return "elsewhere"
    return None


def _is_import(change: Change, team: Team) -> bool:
    """An export keeps its entries as they were, so those show by the device that made them."""
    return change.action == "import" or not _is_own_device(change.device, team)


def _is_own_device(device: str, team: Team) -> bool:
    return device.removesuffix(_RENUMBERED) in team.own_devices


def _last_clock_of(source: Source, names: Collection[str]) -> int:
    """Returns the clock of the memory's last change to any of these fields."""
    return max(change.clock for change in source.history if not change.fields.keys().isdisjoint(names))
