"""Merges records into the store: in any order and any number of times, with the same result."""

import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from engram_core import limits
from engram_core.memories import erase
from engram_core.model.keys import from_hex
from engram_core.model.memory import Change, Handoff, Memory
from engram_core.model.ranges import check_ranges
from engram_core.model.session import Facts
from engram_core.store import changelog, forgetting, memories, notes, outbox, projects, queue, sessions
from engram_core.store.connection import Connection
from engram_core.sync import links, team
from engram_core.sync import records as wire
from engram_core.sync.links import Link
from engram_core.sync.segments import Refused
from engram_core.sync.store import channels, conflicts, replica
from engram_core.text.strings import clip, one_line

_FIELDS = {"memories": set(Memory.__slots__) - {"id"}, "handoffs": set(Handoff.__slots__) - {"id"}}


@dataclass
class Merged:
    count: int = 0  # of things that changed
    memories: list[str] = field(default_factory=list)
    sessions: set[int] = field(default_factory=set)  # those that need a new draft
    arrived: set[int] = field(default_factory=set)  # other devices' sessions that have moved on
    covered: list[str] = field(default_factory=list)


class Receiver:
    """For one file, inside a transaction."""

    def __init__(self, db: Connection, link: Link, writer: str) -> None:
        self._db, self._link, self._writer, self._channel = db, link, writer, link.id
        self._merged = Merged()
        self._scrubs: list[tuple[set[str], str]] = []

    def take(self, records: Iterable[wire.Record]) -> Merged:
        """Raises Refused for a record that is not valid, or has no place in this channel."""
        try:
            for record in records:
                self._take(record)
        except (msgspec.ValidationError, ValueError, OverflowError, TypeError, sqlite3.IntegrityError):
            raise Refused("holds a record that is not valid") from None
        for phrases, said_in in self._scrubs:  # last, as any record may repeat the words
            self._merged.sessions |= erase.scrub(self._db, phrases, said_in)
        return self._merged

    def _take(self, record: wire.Record) -> None:
        db, is_team = self._db, bool(self._link.project)
        if isinstance(record, wire.Writer):
            channels.note_device(
                db, self._channel, channels.Device(self._writer, _name(record.name), record.time)
            )
        elif isinstance(record, wire.Cover):
            channels.mark_covered(db, self._channel, record.names)
            self._merged.covered += record.names
        elif isinstance(record, wire.Note):
            note = (
                record.id,
                clip(record.text, limits.NOTE),
                _name(record.author),
                min(record.time, time.time()),
            )
            if notes.add(db, self._channel, note, is_own=False):
                self._merged.count += 1
                replica.tell_new_sessions(db, links.project_of(db, self._link) or None)
            elif not is_team:
                forgetting.take_scrubbed_note(db, record.id, note[1])
        elif isinstance(record, wire.Logged) and (record.entity == "memories" or not is_team):
            self._take_logged(record)
        elif isinstance(record, wire.Project) and not is_team:
            self._merged.count += replica.take_project(db, record)
        elif isinstance(record, wire.Summary) and not is_team:
            self._take_summary(record)
        else:
            raise Refused("holds something that is never shared with a team")

    def _take_summary(self, record: wire.Summary) -> None:
        given = {name: value for name, value in record.facts.items() if name in replica.SUMMARY_FACTS}
        check_ranges(given)
        known, project = (
            msgspec.convert({**given, "session": 0}, Facts),
            projects.local_id(self._db, record.project),
        )
        record.device, here = _name(record.device), sessions.find(self._db, record.agent, record.id)
        if here and forgetting.take_scrubbed_facts(self._db, here.n, known):
            self._merged.count += 1
            self._merged.sessions.add(here.n)
        if project and (n := replica.take_summary(self._db, record, known, project)):
            self._merged.count += 1
            self._merged.sessions.add(n)
            self._merged.arrived.add(n)

    def _take_logged(self, record: wire.Logged) -> None:
        db, entity = self._db, record.entity
        ours, theirs = changelog.history(db, record.id), self._changes_of(record)
        before = memories.get(db, record.id) if ours and entity == "memories" else None
        if ours and (ours[0].entity != entity or (before and before.team != self._team)):
            raise Refused("names something that is not its to change")
        was_forgotten, known = _is_forgotten(ours), {(each.clock, each.batch): each for each in ours}
        if is_forgotten := was_forgotten or _is_forgotten(theirs):
            theirs = self._erase(record, ours, theirs, was_forgotten)
        news = [change for change in theirs if self._adopt(change, known.get((change.clock, change.batch)))]
        if not news:
            return
        history = changelog.history(db, record.id) if ours else sorted(news, key=lambda c: (c.clock, c.batch))
        fields = self._standing(history)
        row = msgspec.convert({**fields, "id": record.id}, Memory if entity == "memories" else Handoff)
        changelog.set_current(db, entity, record.id, fields, came_from=self._channel)
        self._merged.count += 1
        if isinstance(row, Memory):
            self._after_memory(row, history, is_forgotten and not was_forgotten)
        elif isinstance(row, Handoff):
            self._merged.sessions.update(
                each.n for each in [sessions.find(db, row.agent, row.session)] if each
            )
            if row.is_note and not ours and row.state == "active":
                replica.tell_new_sessions(db, row.project)

    @property
    def _team(self) -> str:
        return self._channel if self._link.project else ""

    def _changes_of(self, record: wire.Logged) -> list[Change]:
        changes = []
        for entry in record.history:
            fields, author = entry.fields, entry.author
            if self._team:
                author = team.author_of(author)
                fields = team.incoming(fields, author)
            elif not fields.keys() <= _FIELDS[record.entity] or fields.get("team"):
                raise ValueError
            check_ranges(fields)
            about = (entry.batch, entry.action, author, entry.undoes, entry.follows)
            changes.append(
                Change(
                    entry.device, entry.seq, from_hex(entry.clock), record.entity, record.id, fields, *about
                )
            )
        return changes

    def _erase(
        self, record: wire.Logged, ours: list[Change], theirs: list[Change], was: bool
    ) -> list[Change]:
        """Returns their changes without the words."""
        phrases = forgetting.wordings(ours + theirs)
        if ours and not was:
            forgetting.erase_past(self._db, record.entity, record.id)
        if phrases and record.entity == "memories" and not self._team:
            self._scrubs.append((phrases, changelog.replay(ours or theirs).get("session", "")))
        return forgetting.without_words(theirs)

    def _adopt(self, change: Change, ours: Change | None) -> bool:
        if ours is None:
            return changelog.adopt(self._db, change)
        return forgetting.take_scrubbed(self._db, ours, change)

    def _standing(self, history: list[Change]) -> dict[str, Any]:
        if self._team:
            return team.standing(self._db, self._link, history)
        fields = changelog.replay(history)
        if fields.get("project"):
            # Only what was forgotten in an excluded project comes without its project.
            project = projects.local_id(self._db, fields["project"]) or self._any_known(history)
            if not project and fields.get("state") != "forgotten":
                raise ValueError
            fields["project"] = project
        return fields

    def _any_known(self, history: list[Change]) -> str:
        named = (str(change.fields.get("project", "")) for change in reversed(history))
        return next(filter(None, (projects.local_id(self._db, each) for each in named)), "")

    def _after_memory(self, memory: Memory, history: list[Change], is_newly_forgotten: bool) -> None:
        self._merged.memories.append(memory.id)
        if self._team and memory.shares:
            outbox.queue_source(self._db, self._channel, memory.shares)  # its owner may have taken it back
        if len(changelog.wordings_at_odds(history)) > 1:
            conflicts.note(self._db, memory.id)
        is_on_a_topic = memory.kind == "preference" and memory.topic
        if not self._team and (is_newly_forgotten or memory.quote or memory.superseded_by or is_on_a_topic):
            queue.add(self._db, queue.RECONCILE, time.time(), subject=memory.id)


def _is_forgotten(history: list[Change]) -> bool:
    return any(change.fields.get("state") == "forgotten" for change in history)


def _name(given: str) -> str:
    return clip(one_line(given), 40)
