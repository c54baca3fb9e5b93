"""Projects and sessions as they travel, and as they are taken in from another device."""

import time
from dataclasses import asdict

from engram_core.memories.merge import merge_pending
from engram_core.model.session import Facts, Session, Step
from engram_core.project import is_in_repository
from engram_core.store import facts, forgetting, jobs, pages, projects, resume, sessions, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import column, upsert
from engram_core.sync import records as wire

SUMMARY_FACTS = (
    "seq", "first_at", "last_at", "prompts", "requests", "edits", "title", "recap", "recap_seq", "todos",
    "todos_seq", "digested_seq",
)  # fmt: skip
_PORTABLE = "(key GLOB 'id:*' OR (key GLOB 'remote:*' AND key NOT GLOB 'remote:/*'))"
_MOST_EDITS = 200
_JUST_STARTED = 300  # seconds


def project_record(db: Connection, project: str) -> wire.Project | None:
    row = db.execute("SELECT name, renamed FROM projects WHERE id = ?", (project,)).fetchone()
    keys = column(db, f"SELECT key FROM project_keys WHERE project = ? AND {_PORTABLE}", (project,))
    aliases = column(db, "SELECT theirs FROM project_aliases WHERE ours = ?", (project,))
    return row and wire.Project(project, row[0][:1000], row[1], [k for k in keys if len(k) <= 1000], aliases)


def take_project(db: Connection, record: wire.Project) -> bool:
    """True if it has a new name. Where several projects here turn out to be this one, they are merged."""
    by_key = "SELECT project FROM project_keys WHERE key = ?"
    matches = [
        *(project for key in record.keys for project in column(db, by_key, (key,))),
        *filter(None, (projects.local_id(db, each) for each in (record.id, *record.aliases))),
    ]
    ours, *others = dict.fromkeys(matches or [record.id])
    db.execute("INSERT OR IGNORE INTO projects (id, name) VALUES (?, ?)", (ours, record.name))
    for other in others:
        projects.ask_merge(db, other, ours)
    merge_pending(db) if others else None
    keys = [(key, ours, len(record.keys) > 1) for key in record.keys if key.startswith(("id:", "remote:"))]
    db.executemany("INSERT OR IGNORE INTO project_keys (key, project, merged) VALUES (?, ?, ?)", keys)
    aliases = [(each, ours) for each in (record.id, *record.aliases) if each != ours]
    db.executemany("INSERT OR IGNORE INTO project_aliases VALUES (?, ?)", aliases)
    naming = "UPDATE projects SET renamed = ?1, name = ?2 WHERE id = ?3 AND ?1 AND (renamed, name) < (?1, ?2)"
    if is_renamed := bool(db.execute(naming, (record.renames, record.name, ours)).rowcount):
        pages.mark_due(db, [ours])
    return is_renamed


def summary_of(db: Connection, session: Session, this_device: str) -> wire.Summary:
    known = facts.load(db, session.n)
    if known.title_rank < 2:  # it is the first prompt
        known.title = ""
    last_edits = {step.target: step for step in step_log.read(db, session.n) if step.changed_file}
    edited = sorted(((step.seq, step.time, path) for path, step in last_edits.items()), reverse=True)
    return wire.Summary(
        session.agent, session.id[:1000], session.project, session.device or this_device,
        (session.branch or known.branch)[:1000], session.head, session.attended,
        session.seen_at if session.device else time.time(),
        {name: value for name, value in asdict(known).items() if name in SUMMARY_FACTS},
        [edit for edit in edited[:_MOST_EDITS] if is_in_repository(edit[2])],
    )  # fmt: skip


def take_summary(db: Connection, record: wire.Summary, known: Facts, project: str) -> int | None:
    """The session's number, unless this device has as much of it, or is still at work on it."""
    if here := sessions.find(db, record.agent, record.id):
        if not _is_further(db, record, known, here, ours := facts.load(db, here.n)):
            return None
        forgetting.keep_gaps(known, ours)
    row = {name: getattr(record, name) for name in ("agent", "id", "branch", "head", "attended")}
    row |= {"project": project, "device": record.device or "another device", "seen_at": record.made_at}
    upsert(db, "sessions", "id, agent", {**row, "ended_at": 0, "end_reason": "imported"})
    known.session = column(
        db, "SELECT n FROM sessions WHERE id = ? AND agent = ?", (record.id, record.agent)
    )[0]
    known.last_at = min(known.last_at, time.time())  # its clock may be ahead
    known.title_rank = forgetting.FINAL_TITLE if forgetting.GAP in known.title else 2
    known.is_summary = True
    facts.save(db, known)
    edits = [
        Step(seq, int(min(when, known.last_at)), "edit", "", path, "ok") for seq, when, path in record.edits
    ]
    step_log.replace(db, known.session, [*edits, *step_log.read(db, known.session)])
    pages.mark_due(db, [project])
    return int(known.session)


def _is_further(db: Connection, record: wire.Summary, known: Facts, here: Session, ours: Facts) -> bool:
    theirs, own = (known.seq, known.digested_seq), (ours.seq, ours.digested_seq)
    if here.device:
        return (*theirs, record.made_at) > (*own, here.seen_at)
    is_at_rest = here.ended_at is not None and not (here.off or here.changes or jobs.has(db, here.n))
    return is_at_rest and theirs > own and known.last_at >= ours.last_at


def open_sessions(db: Connection) -> list[Session]:
    return [
        session
        for session in sessions.live(db, None)
        if session.ended_at is None and resume.point_of(db, session.n)
    ]


def tell_new_sessions(db: Connection, project: str | None) -> None:
    """Those that have just started, in one project or in any, get the brief again with their next prompt."""
    db.execute(
        "UPDATE sessions SET news = 1 WHERE project = coalesce(?, project) AND ended_at IS NULL AND NOT off"
        " AND NOT news AND started_at > ?",
        (project, time.time() - _JUST_STARTED),
    )


def is_newest(db: Connection, session: int) -> bool:
    """Of its project's finished or idle work: a session that has just started does not count."""
    query = (
        "SELECT p.session FROM resume_points p JOIN sessions s ON n = p.session WHERE substantial"
        " AND p.project = (SELECT project FROM sessions WHERE n = ?) AND started_at < ?"
        " ORDER BY as_of DESC LIMIT 1"
    )
    return column(db, query, (session, time.time() - _JUST_STARTED)) == [session]
