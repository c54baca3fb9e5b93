"""The store as an export's lines, in a fixed order, and projects and sessions from such lines."""

from collections.abc import Iterator
from dataclasses import asdict

import msgspec

from engram_core.model import export_lines as lines
from engram_core.model.keys import from_hex, to_hex
from engram_core.model.memory import Entity, Handoff, Memory
from engram_core.model.session import Facts, Step
from engram_core.store import (
    changelog,
    conversation,
    facts,
    forgetting,
    inbox,
    patterns,
    sessions,
    sightings,
    step_log,
)
from engram_core.store.connection import Connection
from engram_core.store.database import column, select

_ORIGIN = lines.Origin.__struct_fields__
_PAGE = 1000


def read(db: Connection, project: str | None) -> Iterator[lines.Line]:
    """As of one moment. One project comes with the global memories."""
    db.execute("BEGIN")
    try:
        yield from _projects(db, project)
        yield from _sessions(db, project)
        yield from _logged(db, "memories", project)
        yield from _logged(db, "handoffs", project)
    finally:
        db.execute("ROLLBACK")


def _projects(db: Connection, project: str | None) -> Iterator[lines.Project]:
    query = "SELECT id, name, root, renamed, excluded FROM projects WHERE id = coalesce(?, id) ORDER BY id"
    for each, name, root, renamed, excluded in db.execute(query, (project,)).fetchall():
        keys = db.execute("SELECT key, merged FROM project_keys WHERE project = ? ORDER BY key", (each,))
        dismissed = db.execute("SELECT kind, key FROM dismissals WHERE project = ? ORDER BY 1, 2", (each,))
        known_by = [(key, bool(merged)) for key, merged in keys]
        yield lines.Project(each, name, root, bool(renamed), bool(excluded), known_by, dismissed.fetchall())


def _sessions(db: Connection, project: str | None) -> Iterator[lines.Session | lines.Turn]:
    query = "SELECT n FROM sessions WHERE project = coalesce(?, project) ORDER BY agent, id"
    claims = "SELECT session, group_concat(key || ' ' || seq) FROM records GROUP BY session"
    claimed_by = dict(db.execute(claims))  # in one pass, as there is no index by session
    for n in column(db, query, (project,)):
        session = sessions.get(db, n)
        origin = lines.Origin(**{name: getattr(session, name) for name in _ORIGIN})
        origin.project = origin.project or None
        known = {name: value for name, value in asdict(facts.load(db, n)).items() if name != "session"}
        steps = list(map(_row_of, step_log.read(db, n)))
        claimed = (map(int, pair.split()) for pair in claimed_by.get(n, "").split(",") if pair)
        yield lines.Session(origin, known, steps, sorted((to_hex(key), seq) for key, seq in claimed))
        for turn in conversation.of_session(db, n):
            said = (turn.uuid, turn.seq, turn.time, turn.voice, turn.text)
            yield lines.Turn(session.agent, session.id, to_hex(turn.key), *said)


def _row_of(step: Step) -> lines.StepRow:
    what = (step.tool, step.target, step.outcome, step.error, step.subagent, step.signature)
    return step.seq, float(step.time), step.kind, step.call or None, *what


def _step_in(row: lines.StepRow) -> Step:
    return Step(row[0], int(row[1]), row[2], *row[4:], call=row[3] or "")


def _logged(db: Connection, entity: Entity, project: str | None) -> Iterator[lines.Memory]:
    kind, line = (Memory, lines.Memory) if entity == "memories" else (Handoff, lines.Handoff)
    own = "AND +team = ''" if entity == "memories" else ""  # a team's come from its target
    query = (
        f"SELECT * FROM {entity} WHERE id > ? AND +project IN ('', coalesce(?, project)) {own}"
        " ORDER BY id LIMIT ?"
    )
    after = ""
    while page := msgspec.to_builtins(select(db, kind, query, after, project, _PAGE)):
        for fields in page:
            after = fields.pop("id")
            history = [
                lines.Entry(
                    c.device,
                    c.seq,
                    to_hex(c.clock),
                    c.batch,
                    c.action,
                    c.author,
                    c.undoes,
                    c.fields,
                    c.follows,
                )
                for c in changelog.history(db, after)
            ]
            yield line(after, fields, history)


def add_project(db: Connection, line: lines.Project) -> None:
    """One that is known here under another id is marked for merging into that."""
    strongest = [
        key
        for prefix in ("id:", "remote:", "repo:", "folder:")
        for key, _ in line.keys
        if key.startswith(prefix)
    ]
    same = column(
        db,
        "SELECT project FROM project_keys WHERE key = ? AND project != ?",
        ("".join(strongest[:1]), line.id),
    )
    row = (line.id, line.name, line.root, line.renamed, line.excluded, "".join(same))
    columns = "id, name, root, renamed, excluded, merge_into"
    db.execute(f"INSERT OR IGNORE INTO projects ({columns}) VALUES (?, ?, ?, ?, ?, ?)", row)
    keys = [(key, line.id, merged) for key, merged in line.keys]
    db.executemany("INSERT OR IGNORE INTO project_keys (key, project, merged) VALUES (?, ?, ?)", keys)
    for kind, key in line.dismissals:
        patterns.set_dismissed(db, line.id, kind, key, True)


def add_session(db: Connection, line: lines.Session) -> int | None:
    """Its number, where that brought anything new. As with ingested history, no digest is ever due for it."""
    origin, known = line.session, msgspec.convert({**line.facts, "session": 0}, Facts)
    here = sessions.find(db, origin.agent, origin.id)
    if here and origin.off and not here.off:
        inbox.switch_off(db, here.n)
    if here and (here.route or here.off or _extent(facts.load(db, here.n)) >= _extent(known)):
        return None  # this machine reads that session itself, or has as much of it
    if here:
        known.session = here.n
        sightings.reset(db, here.project)
        forgetting.keep_gaps(known, facts.load(db, here.n))
        sessions.read_here(db, here.n, here.root or origin.root, here.device, origin.read_from)
    else:
        row = {
            **msgspec.structs.asdict(origin),
            "project": origin.project or "",
            "ended_at": 0,
            "end_reason": "imported",
        }
        insert = f"INSERT INTO sessions ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        known.session = db.execute(insert, [*row.values()]).lastrowid or 0
    facts.save(db, known)
    step_log.replace(db, known.session, map(_step_in, line.steps))
    facts.claim(db, known.session, {from_hex(key): seq for key, seq in line.records})
    return known.session


def _extent(known: Facts) -> tuple[int, bool]:
    return known.seq, not known.is_summary
