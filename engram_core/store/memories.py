"""Memories. Every change goes through the change log."""

from dataclasses import asdict

from engram_core.model.memory import Memory
from engram_core.store import changelog
from engram_core.store.connection import Connection
from engram_core.store.database import column, select, select_one

# A team's copy that was taken back, where its words never came or are the user's own.
_SAYS_NOTHING_NEW = (
    "team != '' AND state = 'retracted' AND (text = '' OR shares IN (SELECT id FROM memories))"
)


def add(db: Connection, memory: Memory) -> None:
    changelog.write(db, "memories", memory.id, {**asdict(memory), "device": changelog.device(db)})


def update(db: Connection, memory_id: str, **fields: object) -> None:
    changelog.write(db, "memories", memory_id, fields)


def get(db: Connection, memory_id: str) -> Memory | None:
    return select_one(db, Memory, "SELECT * FROM memories WHERE id = ?", memory_id)


def ids_starting_with(db: Connection, prefix: str, most: int) -> list[str]:
    """Of memories and of handoffs, in excluded projects too."""
    matching = "WHERE id >= ?1 AND id < ?1 || '~' AND state != 'forgotten'"
    query = f"SELECT id FROM memories {matching} UNION ALL SELECT id FROM handoffs {matching} LIMIT ?2"
    return column(db, query, (prefix, most))


def on_topic(db: Connection, project: str, topic: str) -> list[Memory]:
    """Active preferences of exactly this scope."""
    own = "project = ? AND state = 'active' AND kind = 'preference'"
    return select(db, Memory, f"SELECT * FROM memories WHERE {own} AND topic = ?", project, topic)


def settle_topics(db: Connection) -> None:
    """Where two histories have met, the later preference on a topic replaces the other."""
    query = (
        "SELECT project, topic FROM memories WHERE state = 'active' AND kind = 'preference' AND topic != ''"
        " GROUP BY 1, 2 HAVING count(*) > 1"
    )
    for project, topic in db.execute(query).fetchall():
        settle_topic(db, project, topic)


def settle_topic(db: Connection, project: str, topic: str) -> list[tuple[str, str]]:
    """Returns each that was replaced, with its successor."""
    *older, newest = sorted(on_topic(db, project, topic), key=lambda m: (max(m.time, m.edited_at), m.id))
    replaced = [m.id for m in older if newest.id not in m.kept_beside and m.id not in newest.kept_beside]
    for memory_id in replaced:
        update(db, memory_id, state="superseded", superseded_by=newest.id)
    return [(memory_id, newest.id) for memory_id in replaced]


def copies_of(db: Connection, memory_id: str) -> list[Memory]:
    """Those that teams hold."""
    return select(db, Memory, "SELECT * FROM memories WHERE shares = ? AND shares != ''", memory_id)


def replaced_in_team(db: Connection, team: str, successor: str) -> list[str]:
    query = (
        "SELECT id FROM memories WHERE superseded_by = ? AND team = ? AND team != '' AND state = 'superseded'"
    )
    return column(db, query, (successor, team))


def shared_with(db: Connection, team: str) -> list[str]:
    query = (
        "SELECT DISTINCT own.id FROM memories copy JOIN memories own ON own.id = copy.shares"
        " WHERE copy.shares != '' AND copy.team = ? AND copy.state IN ('active', 'shared')"
    )
    return column(db, query, (team,))


def from_digests(db: Connection, project: str) -> list[Memory]:
    return select(db, Memory, "SELECT * FROM memories WHERE project = ? AND quote != ''", project)


def visible(db: Connection, project: str | None, history: bool = False, limit: int = -1) -> list[Memory]:
    """A project's memories and the global ones (None: all), preferences first, then newest."""
    states = (
        f"state NOT IN ('forgotten', 'shared') AND NOT ({_SAYS_NOTHING_NEW})"
        if history
        else "state = 'active'"
    )
    scope, values = ("", []) if project is None else ("AND project IN ('', ?)", [project])
    order = "kind = 'preference' DESC, pinned DESC, time DESC"
    query = f"SELECT * FROM memories WHERE {states} {scope} ORDER BY {order} LIMIT ?"
    return select(db, Memory, query, *values, limit)


def of_kind(db: Connection, project: str, kind: str, state: str) -> list[Memory]:
    query = "SELECT * FROM memories WHERE project = ? AND state = ? AND kind = ? AND team = '' ORDER BY time"
    return select(db, Memory, query, project, state, kind)


def forgotten(db: Connection) -> list[Memory]:
    """Their `time` is when they were forgotten, and their evidence is only hashes."""
    return select(db, Memory, "SELECT * FROM memories WHERE state = 'forgotten'")


def from_session(db: Connection, session_id: str) -> list[Memory]:
    query = "SELECT * FROM memories WHERE session = ? AND state != 'forgotten' ORDER BY time"
    return select(db, Memory, query, session_id)


def count_active(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM memories WHERE state = 'active'").fetchone()[0])


def newest(db: Connection, project: str, kind: str, count: int) -> list[Memory]:
    """Active ones of exactly this scope, pinned first."""
    own = "project = ? AND state = 'active' AND kind = ?"
    query = f"SELECT * FROM memories WHERE {own} ORDER BY pinned DESC, time DESC LIMIT ?"
    return select(db, Memory, query, project, kind, count)
