"""Sessions as the worker and the commands see them."""

import json
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from engram_core.model.plain import Place
from engram_core.model.session import Session
from engram_core.store import identity, queue
from engram_core.store.connection import Connection
from engram_core.store.database import select, select_one, transaction


class Label(NamedTuple):
    id: str
    title: str
    time: float


def get(db: Connection, n: int) -> Session:
    return select(db, Session, "SELECT * FROM sessions WHERE n = ?", n)[0]


def is_off(db: Connection, n: int) -> bool:
    return bool(db.execute("SELECT off FROM sessions WHERE n = ?", (n,)).fetchone()[0])


def find(db: Connection, agent: str, session_id: str, transcript: str = "") -> Session | None:
    query = (
        "SELECT * FROM sessions WHERE n = (SELECT session FROM sources WHERE path = ?)"
        " UNION ALL SELECT * FROM sessions WHERE id = ? AND agent = ?"
    )
    return select_one(db, Session, query, transcript, session_id, agent)


def starting_with(db: Connection, prefix: str) -> list[Session]:
    query = "SELECT * FROM sessions WHERE substr(id, 1, length(?)) = ? AND project != '' ORDER BY length(id)"
    return select(db, Session, query, prefix, prefix)


def add_imported(
    db: Connection, agent: str, session_id: str, transcript: str, place: Place, attended: bool
) -> Session:
    """History from before Engram has no route, so nothing is ever due for it."""
    with transaction(db):
        db.execute(
            "INSERT OR IGNORE INTO sessions (agent, id, project, root, worktree, transcript, attended,"
            " ended_at, end_reason) VALUES (?, ?, ?, ?, ?, ?, ?, 0, 'imported')",
            (agent, session_id, identity.register(db, place), *[place["root"]] * 2, transcript, attended),
        )
    return select(db, Session, "SELECT * FROM sessions WHERE id = ? AND agent = ?", session_id, agent)[0]


def set_transcript(db: Connection, n: int, transcript: str) -> None:
    db.execute("UPDATE sessions SET transcript = ? WHERE n = ?", (transcript, n))


def read_here(db: Connection, n: int, root: str, device: str, read_from: float) -> None:
    """For one that a sync brought."""
    query = "UPDATE sessions SET root = ?, device = ?, read_from = ? WHERE n = ?"
    db.execute(query, (root, device, read_from, n))


def with_activity(db: Connection, project: str | None) -> list[Session]:
    scope, values = ("", []) if project is None else ("AND project = ?", [project])
    query = (
        f"SELECT sessions.* FROM sessions JOIN facts ON n = session WHERE seq {scope} ORDER BY last_at DESC"
    )
    return select(db, Session, query, *values)


def last_on_this_device(db: Connection, project: str | None) -> list[Session]:
    """One or none."""
    query = (
        "SELECT sessions.* FROM sessions JOIN facts ON n = session"
        " WHERE seq AND device = '' AND project = coalesce(?, project) ORDER BY last_at DESC LIMIT 1"
    )
    return select(db, Session, query, project)


def undigested(db: Connection) -> list[Session]:
    """Finished sessions with turns that no digest has read, newest first."""
    query = (
        "SELECT sessions.* FROM sessions JOIN facts ON n = session WHERE seq > digested_seq AND NOT off"
        " AND ended_at IS NOT NULL AND n NOT IN (SELECT session FROM jobs) ORDER BY last_at DESC"
    )
    return select(db, Session, query)


def live(db: Connection, project: str | None) -> list[Session]:
    """Those that are open or wait for their digest, newest first."""
    query = (
        "SELECT * FROM sessions WHERE project = coalesce(?, project) AND NOT off AND route != ''"
        " AND (ended_at IS NULL OR n IN (SELECT session FROM jobs)) ORDER BY seen_at DESC"
    )
    return select(db, Session, query, project)


def changed(db: Connection) -> list[Session]:
    """Oldest first, so that a fork's parent is read before the fork."""
    return select(db, Session, "SELECT * FROM sessions WHERE changes > 0 ORDER BY seen_at")


def mark_changed(db: Connection, n: int) -> None:
    db.execute("UPDATE sessions SET changes = changes + 1 WHERE n = ? AND NOT off", (n,))


def mark_caught_up(db: Connection, session: Session) -> None:
    """Events that came while the worker was reading stay counted."""
    db.execute(
        "UPDATE sessions SET changes = max(changes - ?, 0),"
        " snapshot_due = snapshot_due AND NOT ? WHERE n = ?",
        (session.changes, session.snapshot_due, session.n),
    )


def unfinished_or_recent(db: Connection, since: float) -> list[Session]:
    query = "SELECT * FROM sessions WHERE NOT off AND route != '' AND (ended_at IS NULL OR ended_at > ?)"
    return select(db, Session, query, since)


def finish(db: Connection, session: Session, now: float) -> None:
    """Ends a session that sent no end event, unless a hook has spoken for it meanwhile."""
    with transaction(db):
        ended = db.execute(
            "UPDATE sessions SET ended_at = ?, end_reason = 'swept', changes = changes + 1"
            " WHERE n = ? AND seen_at = ? AND NOT off",
            (now, session.n, session.seen_at),
        )
        if ended.rowcount:
            queue.add_digest(db, session.n, "sweep", session.seen_at)


def begin_sweep(db: Connection) -> None:
    queue.take(db, queue.SWEEP)


def set_route(db: Connection, n: int, route: str) -> None:
    db.execute("UPDATE sessions SET route = ? WHERE n = ?", (route, n))


def allow_model(db: Connection, n: int, model: str) -> None:
    """The user has asked for this session's digest, whatever it ran with, and perhaps named a model."""
    changed = json.dumps({"ENGRAM_SKIP_LLM": None, **({"ENGRAM_MODEL": model} if model else {})})
    switches = "json_patch(coalesce(nullif(switches, ''), '{}'), ?)"
    db.execute(f"UPDATE sessions SET switches = {switches}, send_from = 0 WHERE n = ?", (changed, n))


def last_client(db: Connection) -> str:
    row = db.execute("SELECT client FROM sessions WHERE client != '' ORDER BY n DESC LIMIT 1").fetchone()
    return str(row[0]) if row else ""


def last_seen(db: Connection, agent: str = "") -> float:
    """By a hook, and not by `watch`."""
    by_a_hook = "(started_at OR prompted_at OR pid)"
    query = f"SELECT coalesce(max(seen_at), 0) FROM sessions WHERE {by_a_hook} AND ? IN ('', agent)"
    return float(db.execute(query, (agent,)).fetchone()[0])


def agents_in(db: Connection, project: str) -> list[str]:
    query = "SELECT DISTINCT agent FROM sessions JOIN facts ON n = session WHERE project = ? AND seq"
    return [agent for (agent,) in db.execute(query, (project,))]


def last_captured(db: Connection) -> dict[str, float]:
    """For each agent, when its newest stored turn or written memory was made."""
    query = (
        "SELECT agent, max(at) FROM ("
        " SELECT agent, last_at at FROM sessions JOIN facts ON n = session WHERE seq"
        " UNION ALL SELECT origin, time FROM memories UNION ALL SELECT agent, as_of FROM handoffs"
        ") GROUP BY agent"
    )
    return dict(db.execute(query))


def count_with_activity(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM facts WHERE seq").fetchone()[0])


def labels(db: Connection, numbers: Iterable[int]) -> dict[int, Label]:
    query = (
        "SELECT n, id, title, last_at FROM sessions JOIN facts ON n = session"
        " WHERE n IN (SELECT value FROM json_each(?))"
    )
    return {n: Label(*rest) for n, *rest in db.execute(query, (str(list(numbers)),))}


def mute_prompts(db: Connection) -> list[int]:
    """The prompts that hooks counted in each of the last sessions whose transcripts yielded none of them."""
    query = (
        "SELECT prompts_seen, coalesce(prompts OR request != '' OR in_aside, 0) FROM sessions"
        " JOIN sources ON path = transcript LEFT JOIN facts ON n = facts.session"
        " WHERE prompts_seen AND size AND NOT off AND NOT changes AND NOT read_from ORDER BY n DESC LIMIT 20"
    )
    return [prompts for prompts, _ in takewhile(lambda row: not row[1], db.execute(query).fetchall())]
