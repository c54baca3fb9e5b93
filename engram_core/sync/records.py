"""The records of a segment. docs/sync-format.md describes them."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from engram_core.model.export_lines import Count, Entry, Hex, Id, Time
from engram_core.model.memory import Entity

Short = Annotated[str, Meta(max_length=1000)]


class _Record(Struct, tag_field="type", tag=str.lower, omit_defaults=True):
    pass


class Writer(_Record):
    """The first of each file."""

    name: Short
    time: Time


class Project(_Record):
    id: Hex
    name: Short
    renames: Count  # how often the user has named it
    keys: list[Short]  # its remotes and its marker's id, never a path
    aliases: list[Hex]  # the ids that other devices gave it


class Logged(_Record):
    """A memory or a handoff with all of its history, so that no record needs another."""

    entity: Entity
    id: Id
    history: Annotated[list[Entry], Meta(min_length=1)]


class Summary(_Record):
    """What a brief needs of a session, without the conversation."""

    agent: Short
    id: Short
    project: Hex
    device: Short
    branch: Short
    head: Short
    attended: bool
    made_at: Time
    facts: dict[str, Any]
    edits: list[tuple[Count, Time, Short]]  # position, time and path in the repository


class Note(_Record):
    id: Id
    text: Short
    author: Short
    time: Time


class Cover(_Record):
    """The files that the snapshot which ends with it has replaced."""

    names: list[Short]


Record = Writer | Project | Logged | Summary | Note | Cover


def key_of(record: Record) -> str:
    """What two versions of one thing share."""
    return f"{type(record).__name__} {getattr(record, 'agent', '')} {getattr(record, 'id', '')}"
