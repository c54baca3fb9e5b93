"""Settles which of several memories on one subject stays active. `policy` says which wins."""

from collections.abc import Iterable
from typing import NamedTuple

from engram_core.memories import gate
from engram_core.model import policy
from engram_core.model.memory import Memory
from engram_core.model.policy import Actor
from engram_core.store import memories
from engram_core.store.connection import Connection


class Replacement(NamedTuple):
    old_id: str
    new_id: str


def on_same_topic(db: Connection, memory: Memory) -> list[Memory]:
    """Returns the other active preferences of its scope and topic. Only a preference has such rivals."""
    if memory.kind != "preference" or not memory.topic or memory.state != "active":
        return []
    return [other for other in memories.on_topic(db, memory.project, memory.topic) if other.id != memory.id]


def settle(db: Connection, actor: Actor, newcomer: Memory, rivals: Iterable[Memory]) -> list[Replacement]:
    """Has the newcomer replace the rivals that it wins against, and give way to the latest of the others."""
    replacements = []
    winners = []
    for rival in rivals:
        if policy.wins(actor, newcomer, rival):
            gate.replace(db, actor, rival, newcomer)
            replacements.append(Replacement(rival.id, newcomer.id))
        else:
            winners.append(rival)
    if winners:  # an older session was digested late
        successor = policy.latest(winners)
        gate.replace(db, policy.ENGRAM, newcomer, successor)
        replacements.append(Replacement(newcomer.id, successor.id))
    return replacements


def settle_topic(db: Connection, project: str, topic: str) -> list[Replacement]:
    """Leaves the latest preference on a topic, after two histories have met."""
    latest = policy.latest(memories.on_topic(db, project, topic))
    rivals = [rival for rival in on_same_topic(db, latest) if not policy.are_kept_side_by_side(rival, latest)]
    return settle(db, policy.ENGRAM, latest, sorted(rivals, key=policy.said_at))


def settle_every_topic(db: Connection) -> None:
    for project, topic in memories.contested_topics(db):
        settle_topic(db, project, topic)
