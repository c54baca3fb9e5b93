"""Turns what waits in the outbox into records: each thing as it now stands, less what must stay here."""

from collections.abc import Iterable, Iterator

from engram_core import limits
from engram_core.model import shares
from engram_core.model.export_lines import Entry
from engram_core.model.keys import to_hex
from engram_core.model.memory import Change, Entity, Handoff, Memory
from engram_core.model.session import Session
from engram_core.project import is_in_repository
from engram_core.store import changelog, forgetting, handoffs, memories, notes, projects, sessions
from engram_core.store.connection import Connection
from engram_core.store.outbox import Waiting
from engram_core.sync import project_records, records, segments, session_records, team_copy
from engram_core.sync.links import Link
from engram_core.sync.segments import Line

_LARGEST_HISTORY = limits.SEGMENT // 2  # bytes


class Sender:
    """Makes the lines of one push."""

    def __init__(self, db: Connection, link: Link) -> None:
        self._db = db
        self._link = link
        self._hidden_projects = projects.hidden(db)
        self._encoded_projects: dict[str, bytes] = {}
        self.sent: set[str] = set()  # the identities of the records so far
        self.has_met_sessions = False  # if so, the drafts file may be out of date

    def lines(self, waiting: Iterable[Waiting]) -> Iterator[Line]:
        for kind, ref in waiting:
            line = self._line_for(kind, ref)
            if line:
                yield line

    def drafts(self) -> Iterator[Line]:
        """Yields the summaries of the sessions that are still open."""
        for session in session_records.open_sessions(self._db):
            line = self._session_line(session)
            if line:
                yield line

    def blank_withdrawn_words(self, record: records.Record) -> None:
        """Blanks what a team copy said before its owner took it back."""
        if not self._link.is_team or not isinstance(record, records.Logged):
            return
        changes = shares.with_withdrawn_words(changelog.history(self._db, record.id))
        withdrawn = {(to_hex(change.clock), change.batch) for change in changes}
        for entry in record.history:
            if (entry.clock, entry.batch) in withdrawn:
                entry.fields = forgetting.blanked("memories", entry.fields)

    def _line_for(self, kind: str, ref: str) -> Line | None:
        """Returns None for what is not to be sent."""
        if kind == "memories":
            return self._logged_line("memories", memories.get(self._db, ref))
        if kind == "handoffs":
            return self._logged_line("handoffs", handoffs.get(self._db, ref))
        if kind == "sessions":
            self.has_met_sessions = True
            session = sessions.get(self._db, int(ref))
            if session.ended_at is None:
                return None  # it goes with the drafts
            return self._session_line(session)
        if kind == "projects":
            record = self._project_record(ref)
            return self._line(record) if record else None
        if kind == "notes":
            note = notes.get(self._db, ref)
            return self._line(records.Note(*note)) if note else None
        return None

    def _line(self, record: records.Thing, project: str = "") -> Line:
        self.sent.add(records.identity_of(record))
        return segments.line_of(record, self._encoded_project(project))

    def _session_line(self, session: Session) -> Line | None:
        if session.off or session.project in self._hidden_projects:
            return None
        return self._line(session_records.summary_of(self._db, session, self._link.name), session.project)

    def _logged_line(self, entity: Entity, row: Memory | Handoff | None) -> Line | None:
        if row is None:
            return None
        is_forgotten = row.state == "forgotten"
        if row.project in self._hidden_projects and not is_forgotten:
            return None
        history = changelog.history(self._db, row.id)
        if self._link.is_team and is_forgotten and not team_copy.is_forgotten_by_owner(self._db, history):
            return None  # to forget a teammate's memory erases it here alone
        record = records.Logged(entity, row.id, [self._entry(change) for change in history])
        self.blank_withdrawn_words(record)
        _blank_oldest_texts(record)
        return self._line(record, row.project)

    def _entry(self, change: Change) -> Entry:
        if self._link.is_team:
            fields = team_copy.outgoing(self._db, self._link, change)
            author = team_copy.outgoing_author(self._link, change)
        else:
            fields = dict(change.fields)
            author = change.author
            if "files" in fields:
                fields["files"] = [path for path in fields["files"] if is_in_repository(path)]
        return Entry(
            device=change.device,
            seq=change.seq,
            clock=to_hex(change.clock),
            batch=change.batch,
            action=change.action,
            author=author,
            undoes=change.undoes,
            fields=fields,
            follows=change.follows,
        )

    def _project_record(self, project: str) -> records.Project | None:
        if project in self._hidden_projects:
            return None
        return project_records.record_of(self._db, project)

    def _encoded_project(self, project: str) -> bytes:
        """Returns the project record that goes before each record of that project. A team gets none."""
        if not project or self._link.is_team:
            return b""
        if project not in self._encoded_projects:
            record = self._project_record(project)
            self._encoded_projects[project] = segments.encode(record) if record else b""
        return self._encoded_projects[project]


def _blank_oldest_texts(record: records.Logged) -> None:
    """Makes a long text that was edited very often fit in a segment. Its last wording always stays."""
    wordings = [entry for entry in record.history if "text" in entry.fields]
    for entry in wordings[:-1]:
        if len(segments.encode(record)) <= _LARGEST_HISTORY:
            return
        entry.fields["text"] = ""
