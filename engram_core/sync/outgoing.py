"""What this device sends: each thing as it now stands, less what stays home."""

from collections.abc import Iterable, Iterator
from functools import cache

from engram_core import limits
from engram_core.model import shares
from engram_core.model.export_lines import Entry
from engram_core.model.keys import to_hex
from engram_core.model.memory import Change, Entity
from engram_core.model.session import Session
from engram_core.project import is_in_repository
from engram_core.store import changelog, forgetting, handoffs, memories, notes, projects, sessions
from engram_core.store.connection import Connection
from engram_core.sync import records as wire
from engram_core.sync import team
from engram_core.sync.links import Link
from engram_core.sync.segments import line_of
from engram_core.sync.store import replica

Lines = Iterator[tuple[bytes, bytes]]  # each after the line of its project, if it needs one


class Sender:
    def __init__(self, db: Connection, link: Link) -> None:
        self._db, self._link, self._hidden = db, link, projects.hidden(db)
        self._project_line = cache(self._line_of_project)
        self.keys: set[str] = set()  # of the records so far
        self.has_met_sessions = False

    def lines(self, waiting: Iterable[tuple[str, str]]) -> Lines:
        for kind, ref in waiting:
            self.has_met_sessions |= kind == "sessions"
            if found := self._record(kind, ref):
                self.keys.add(wire.key_of(found[1]))
                yield self._project_line(found[0]), _fitting(found[1])

    def drafts(self) -> Lines:
        for session in replica.open_sessions(self._db):
            if summary := self._summary(session):
                self.keys.add(wire.key_of(summary))
                yield self._project_line(session.project), line_of(summary)

    def _record(self, kind: str, ref: str) -> tuple[str, wire.Record] | None:
        if kind in ("memories", "handoffs"):
            return self._logged("memories" if kind == "memories" else "handoffs", ref)
        if kind == "sessions" and (session := sessions.get(self._db, int(ref))).ended_at is not None:
            return (session.project, summary) if (summary := self._summary(session)) else None
        if kind == "projects" and ref not in self._hidden:
            return ("", record) if (record := replica.project_record(self._db, ref)) else None
        note = notes.get(self._db, ref) if kind == "notes" else None
        return ("", wire.Note(*note)) if note else None

    def _summary(self, session: Session) -> wire.Summary | None:
        stays_home = session.off or session.project in self._hidden
        return None if stays_home else replica.summary_of(self._db, session, self._link.name)

    def _logged(self, entity: Entity, entity_id: str) -> tuple[str, wire.Record] | None:
        row = memories.get(self._db, entity_id) if entity == "memories" else handoffs.get(self._db, entity_id)
        if row is None or (row.project in self._hidden and row.state != "forgotten"):
            return None
        history = changelog.history(self._db, entity_id)
        if self._link.project and row.state == "forgotten" and not self._is_owners_forget(history):
            return None
        record = wire.Logged(entity, entity_id, list(map(self._entry, history)))
        return row.project, self.less_withdrawn(record)

    def less_withdrawn(self, record: wire.Record) -> wire.Record:
        if self._link.project and isinstance(record, wire.Logged):
            withdrawn = shares.with_withdrawn_words(changelog.history(self._db, record.id))
            known_by, blank = {(to_hex(c.clock), c.batch) for c in withdrawn}, forgetting.WORDS["memories"]
            for entry in record.history:
                if (entry.clock, entry.batch) in known_by:
                    entry.fields = {name: blank.get(name, value) for name, value in entry.fields.items()}
        return record

    def _is_owners_forget(self, history: list[Change]) -> bool:
        """To forget a teammate's memory erases it here alone."""
        by_teammate = (
            c.author.startswith(team.TEAMMATE) for c in history if c.fields.get("state") == "forgotten"
        )
        return any(by_teammate) or bool(memories.get(self._db, history[0].fields.get("shares", "")))

    def _entry(self, change: Change) -> Entry:
        fields, author = dict(change.fields), change.author
        if self._link.project:
            fields = team.outgoing(self._db, self._link, change)
            author = (
                author.removeprefix(team.TEAMMATE) if author.startswith(team.TEAMMATE) else self._link.name
            )
        elif "files" in fields:
            fields["files"] = list(filter(is_in_repository, fields["files"]))
        about = (to_hex(change.clock), change.batch, change.action, author, change.undoes)
        return Entry(change.device, change.seq, *about, fields, change.follows)

    def _line_of_project(self, project: str) -> bytes:
        is_told = project and not self._link.project and project not in self._hidden
        return line_of(record) if is_told and (record := replica.project_record(self._db, project)) else b""


def _fitting(record: wire.Record) -> bytes:
    """A long text that was edited very often goes without its oldest wordings."""
    line = line_of(record)
    for entry in (
        record.history[:-2] if isinstance(record, wire.Logged) and len(line) > limits.SEGMENT // 2 else ()
    ):
        if "text" in entry.fields and len(line) > limits.SEGMENT // 2:
            entry.fields["text"] = ""
            line = line_of(record)
    return line
