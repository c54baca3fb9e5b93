"""Two wordings of one memory, or two memories that look contradictory. Both stay until the user chooses."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from engram_core.data_folder import users_folder
from engram_core.model.memory import USER, Memory, words_evidence
from engram_core.store import changelog, indexing, memories, projects
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.store.similar import near_matches
from engram_core.sync import links, team
from engram_core.sync.store import conflicts
from engram_core.sync.store.conflicts import Pair
from engram_core.text.strings import fingerprint, text_hash

Verdict = Literal["first", "second", "both"]
MOST_SCANNED = 1000


@dataclass(frozen=True)
class Side:
    memory: Memory
    text: str
    device: str
    author: str
    time: float


@dataclass(frozen=True)
class Conflict:
    pair: Pair
    first: Side
    second: Side

    @property
    def id(self) -> str:
        return fingerprint(self.pair.first + self.pair.second)[:8]


def scan(db: Connection, memory_ids: Iterable[str]) -> None:
    """Pairs each with the memories from elsewhere that have its topic, or most of its words."""
    indexing.catch_up(db)
    for memory in filter(None, (memories.get(db, each) for each in memory_ids)):
        if memory.state != "active":
            continue
        near = [each["id"] for each in near_matches(db, memory.project, memory.text)]
        for other in filter(
            None, (memories.get(db, each) for each in (*near, *conflicts.on_topic(db, memory), memory.shares))
        ):
            is_from_elsewhere = (other.device, other.team) != (memory.device, memory.team)
            if is_from_elsewhere and other.project == memory.project and _of_two(db, memory, other):
                conflicts.note(db, memory.id, other.id)


def standing(db: Connection) -> list[Conflict]:
    """A pair that a verdict or an edit has settled, on any device, drops out."""
    found, hidden = [], projects.hidden(db)
    with transaction(db):
        for pair in conflicts.noted(db):
            first, second = (memories.get(db, each) for each in (pair.first, pair.second))
            sides = first and (_of_two(db, first, second) if second else _of_one(db, first))
            if not sides:
                conflicts.drop(db, pair)
            elif sides[0].memory.project not in hidden:
                found.append(Conflict(pair, *sides))
    return found


def _of_one(db: Connection, memory: Memory) -> tuple[Side, Side] | None:
    """The wording that stands comes first."""
    changes = changelog.wordings_at_odds(changelog.history(db, memory.id))
    if len(changes) < 2 or memory.state not in ("active", "shared"):
        return None
    first, second = (Side(memory, c.fields["text"], c.device, c.author, c.time) for c in changes[:2])
    return first, second


def _of_two(db: Connection, first: Memory, second: Memory) -> tuple[Side, Side] | None:
    def with_copies(memory: Memory) -> list[Memory]:
        return [memory, *memories.copies_of(db, memory.id)]

    def stands(memory: Memory, other: Memory) -> bool:
        """A preference that gave way only because two histories met is still open to a verdict."""
        if memory.superseded_by != other.id:
            return memory.state == "active"
        return changelog.history(db, memory.id)[-1].action == changelog.SETTLE

    ones, others = with_copies(first), with_copies(second)
    are_both_kept = any(a.id in b.kept_beside or b.id in a.kept_beside for a in ones for b in others)
    if are_both_kept or text_hash(first.text) == text_hash(second.text):
        return None
    if not (stands(first, second) and stands(second, first)):
        return None
    one, other = (Side(each, each.text, each.device, each.origin, each.time) for each in (first, second))
    return one, other


def decide(db: Connection, conflict: Conflict, verdict: Verdict) -> None:
    """As ordinary changes, so it travels and can be undone."""
    kept, other = (
        (conflict.second, conflict.first) if verdict == "second" else (conflict.first, conflict.second)
    )
    if conflict.pair.second:
        _decide_between(db, kept.memory, other.memory, verdict == "both")
        return
    memory = kept.memory
    memories.update(db, memory.id, text=kept.text)  # a wording that follows both ends their conflict
    if verdict == "both":
        origin = other.author if memory.team else USER
        second = replace(
            memory, id=changelog.new_id(), text=other.text, origin=origin, state="active", pinned=False
        )
        # A teammate's wording stays the team's, under that teammate's name.
        with changelog.action(db, "keep", origin, apart=bool(memory.team)):
            memories.add(db, replace(second, evidence=[words_evidence(other.text)], kept_beside=[memory.id]))


def _decide_between(db: Connection, kept: Memory, other: Memory, both: bool) -> None:
    for memory, beside in ((kept, other), (other, kept))[: 1 + both]:
        revived = (
            {}
            if memory.state == "active"
            else {"state": "active", "superseded_by": "", "edited_at": time.time()}
        )
        if fields := revived | ({"kept_beside": [*memory.kept_beside, beside.id]} if both else {}):
            memories.update(db, memory.id, **fields)
    if both:
        return
    link = next((link for link in links.load(users_folder()) if link.id == other.team), None)
    if link and (other.shares == kept.id or team.overruled_by(db, kept, other)):
        team.share(db, link, kept)
    if not link or other.shares != kept.id:
        memories.update(db, other.id, state="superseded", superseded_by=kept.id)
