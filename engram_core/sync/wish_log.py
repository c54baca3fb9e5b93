"""Gets each wish into its memory's own history, and from there to the user's other devices.

A memory of an excluded project cannot travel. Each of its wishes then goes in a *carrier*: a forgotten memory
without words, which names the real one as its successor. 0.6.1 stores such a record, and passes it on.
"""

from dataclasses import asdict, replace
from typing import Any

from engram_core.memories import gate
from engram_core.model import policy, shares, wishes
from engram_core.model.export_lines import Entry
from engram_core.model.lineage import Lineage, Source, is_withheld
from engram_core.model.memory import FILING_FIELDS, USER, Change, Memory
from engram_core.model.team import TEAMMATE
from engram_core.model.wishes import SHARE, WITHHOLD, Wish
from engram_core.store import changelog, memories, outbox, team_sources
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync import decisions, records, team_copy
from engram_core.text.strings import fingerprint

_ID_LENGTH = 12


def carriers_for(history: list[Change]) -> list[records.Logged]:
    return [_carrier_of(change) for change in history if wishes.is_wish(change) or change.action == WITHHOLD]


def _carrier_of(wish: Change) -> records.Logged:
    carrier_id = fingerprint(wish.entity_id + wish.batch)[:_ID_LENGTH]
    fields = carrier_fields(wish.time) | {"superseded_by": wish.entity_id}
    return records.Logged("memories", carrier_id, [Entry.from_change(replace(wish, fields=fields))])


def carrier_fields(made_at: float) -> dict[str, Any]:
    carrier = Memory(
        id="",
        kind="fact",
        project="",
        topic="",
        text="",
        quote="",
        origin=USER,
        session="",
        time=made_at,
        state="forgotten",
    )
    return {name: value for name, value in asdict(carrier).items() if name not in ("id", *FILING_FIELDS)}


def gather(db: Connection) -> None:
    """Logs the wishes that have come in carriers, and those that 0.6.1 has logged only on a team's copy."""
    with transaction(db):
        for entry in team_sources.carrier_entries(db):
            _adopt(db, replace(entry, entity_id=entry.fields.get("superseded_by", ""), fields={}))
        for copy in team_sources.withdrawn_copies(db):
            if copy.id == team_copy.id_for(copy.team, copy.shares):
                _gather_from_copy(db, copy)


def _gather_from_copy(db: Connection, copy: Memory) -> None:
    for change in shares.done_by_hand_in_0_6(changelog.history(db, copy.id)):
        terms = ""
        if change.action == SHARE:
            terms = wishes.terms_of_share(copy.team, change.author.removeprefix(TEAMMATE))
        _adopt(db, replace(change, entity_id=copy.shares, fields={}, author=USER, follows=terms))


def _adopt(db: Connection, wish: Change) -> None:
    """The wish keeps its clock, so that it does not overtake a later one."""
    memory = memories.get(db, wish.entity_id)
    if memory and not memory.team and gate.adopt(db, [wish]):
        gate.set_row(db, "memories", memory.id, {})


def note_what_descends(db: Connection, own_channel: str) -> None:
    """Marks the memories that descend from a withdrawn one, as they may reach a device before that does."""
    if not outbox.last(db, own_channel):
        return
    with transaction(db):
        for project in team_sources.projects_with_withdrawals(db):
            _note_what_descends_in(db, project)


def _note_what_descends_in(db: Connection, project: str) -> None:
    for source in heirs_in(db, project):
        memory = source.memory
        if memory.state == "active" and memory.project and not is_withheld(source):
            gate.log_wish(db, policy.ENGRAM, memory.id, WITHHOLD)


def heirs_in(db: Connection, project: str) -> list[Source]:
    """Returns the memories that descend from a withdrawn one, whatever the team."""
    sources = decisions.sources_in(db, project)
    latest_wishes = {}
    for source in sources:
        wish = wishes.latest(wishes.in_history(source.history))
        if wish:
            latest_wishes[source.memory.id] = wish
    heirs = Lineage(sources).heirs_of_withdrawals(latest_wishes)
    return [source for source in sources if source.memory.id in heirs]


def last_share_in(db: Connection, project: str) -> Wish | None:
    found = [wishes.wish_of(change) for change in team_sources.wishes_in(db, project)]
    return wishes.latest(wish for wish in found if wish.is_share)
