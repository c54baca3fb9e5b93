"""Offers to merge projects that look like one repository. Nothing is merged until the user accepts."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

from engram_core.app import projects as project_changes
from engram_core.app import scope
from engram_core.app.core import Core
from engram_core.app.projects import Merged
from engram_core.errors import Invalid, NotFound
from engram_core.model.twins import Group, groups
from engram_core.store import projects, twins
from engram_core.store.database import transaction
from engram_core.system.notices import MERGE_OFFER
from engram_core.text.strings import counted, fingerprint

_ID_LENGTH = 6


@dataclass(frozen=True)
class Twin:
    id: str
    name: str
    folder: str
    reason: str


@dataclass(frozen=True)
class Offer:
    id: str  # made from the projects' own, so that accepting it merges just those that were shown
    into: str
    name: str
    folder: str
    twins: list[Twin]
    accept: str  # the commands
    decline: str

    @property
    def project_ids(self) -> list[str]:
        return [self.into, *(twin.id for twin in self.twins)]


def standing(core: Core) -> list[Offer]:
    """Returns the offers that the user has neither accepted nor declined."""
    db = core.db
    history_of = cache(partial(twins.history_of, db))
    found = groups(twins.profiles(db), history_of, twins.pairs(db, twins.DECLINED))
    return [_offer_for(core, group) for group in found]


def _offer_for(core: Core, group: Group) -> Offer:
    names = projects.names(core.db)
    roots = projects.roots(core.db)
    offer_id = fingerprint(" ".join(sorted([group.into.id, *group.reasons])))[:_ID_LENGTH]
    return Offer(
        id=offer_id,
        into=group.into.id,
        name=names[group.into.id],
        folder=group.into.root,
        twins=[Twin(twin, names[twin], roots[twin], reason) for twin, reason in group.reasons.items()],
        accept=f"{core.command} projects accept {offer_id}",
        decline=f"{core.command} projects decline {offer_id}",
    )


def announce(core: Core) -> list[Offer]:
    """Has the next session tell of the offers that are new, and returns all that stand."""
    db = core.db
    offers = standing(core)
    told = twins.pairs(db, twins.TOLD)
    untold = {pair for offer in offers for pair in _pairs_in(offer)} - told
    core.notices.clear_if_told(MERGE_OFFER)
    if not offers:
        core.notices.clear(MERGE_OFFER)
    elif untold or core.notices.was_posted(MERGE_OFFER):
        core.notices.post(MERGE_OFFER, summary(offers, core.command))
    with transaction(db):
        twins.add_pairs(db, twins.TOLD, untold)
    return offers


def summary(offers: list[Offer], command: str) -> str:
    first = offers[0]
    text = f"{first.name} and {counted(len(first.twins), 'other project')} look like one repository"
    if len(offers) > 1:
        text += f", as do those of {counted(len(offers) - 1, 'more group')}"
    return f"{text}. `{command} projects` shows why, and how to merge them or keep them apart"


def _pairs_in(offer: Offer) -> list[frozenset[str]]:
    return [frozenset(pair) for pair in combinations(offer.project_ids, 2)]


def accept(core: Core, typed_offer: str) -> list[Merged]:
    """Merges all of an offer's projects. This cannot be undone."""
    offer = _offer_named(core, typed_offer)
    merged = project_changes.merge_all(core, [twin.id for twin in offer.twins], offer.into)
    announce(core)
    return merged


def decline(core: Core, typed_offer: str, typed_projects: list[str]) -> list[Offer]:
    """Keeps an offer's projects apart for good, or only these from the rest. Returns the offers left."""
    offer = _offer_named(core, typed_offer)
    chosen = set()
    for typed in typed_projects:
        project = scope.project_named(core, typed)
        if project not in offer.project_ids:
            raise Invalid(f"{typed} is not part of offer {offer.id}", "`engram projects` lists its projects")
        chosen.add(project)
    with transaction(core.db):
        declined = [pair for pair in _pairs_in(offer) if not chosen or pair & chosen]
        twins.add_pairs(core.db, twins.DECLINED, declined)
    return announce(core)


def _offer_named(core: Core, typed: str) -> Offer:
    for offer in standing(core):
        if offer.id == typed:
            return offer
    raise NotFound(
        f"no offer {typed} stands, or its projects have changed", "`engram projects` lists the offers"
    )
