"""What each session showed, and running tallies of that for each project. All of it is derived from steps.

A tally is `fresh` from a change until patterns are next detected. A pair of files is not sighted but
follows from a session's files, and stays fresh for as long as it might be a pattern.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

from engram_core.model.pattern import Pair, Seen, Sighting, Tally
from engram_core.model.session import Step
from engram_core.store import step_log
from engram_core.store.connection import Connection
from engram_core.store.database import column, select, select_one

_Key = tuple[str, str]  # a kind and its key

PAIRED_IN = 3  # sessions, before a pair counts
_RECENT_SESSIONS = 10
_NOT_TALLIED = ("start", "friction", "correction")
_ONE = "project = ? AND kind = ?"
# Left to itself, SQLite reads all of a project's tallies by their primary key.
_FRESH = "tallies INDEXED BY tallies_fresh WHERE fresh"
_REPEATED = f"tallies INDEXED BY tallies_repeated WHERE sessions > 1 AND {_ONE}"


def unobserved(db: Connection, also_open: bool) -> list[int]:
    query = (
        "SELECT n FROM facts INDEXED BY facts_unobserved JOIN sessions ON n = session"
        " WHERE observed_seq != seq"
        " AND (? OR ended_at IS NOT NULL OR observed_seq < 0 OR n IN (SELECT session FROM jobs))"
    )
    return column(db, query, (also_open,))


def replace(db: Connection, project: str, seen: Mapping[int, list[Sighting]]) -> None:
    """Tallies the difference from what these sessions had shown before.

    Many at once are added up first and written in key order, so that each page of a table is visited once.
    """
    sessions, times, last = Counter[_Key](), Counter[_Key](), dict[_Key, float]()
    gone = set[_Key]()
    for n, shown in seen.items():
        rows = db.execute("SELECT kind, key, times FROM sightings WHERE session = ?", (n,))
        old = _with_pairs({(kind, key): count for kind, key, count in rows})
        db.execute("DELETE FROM sightings WHERE session = ?", (n,))
        new = _with_pairs({(s.kind, s.key): s.times for s in shown})
        gone |= old.keys() - new.keys()
        for key in old.keys() | new.keys():
            if key[0] not in _NOT_TALLIED and old.get(key) != new.get(key):
                sessions[key] += (key in new) - (key in old)
                times[key] += new.get(key, 0) - old.get(key, 0)
        last |= {(s.kind, s.key): max(s.last, last.get((s.kind, s.key), 0)) for s in shown}
    _insert(db, project, ((n, sighting) for n, shown in seen.items() for sighting in shown))
    db.executemany(
        f"INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?2 != 'pair' OR ?4 >= {PAIRED_IN})"
        " ON CONFLICT (project, kind, key) DO UPDATE"
        " SET sessions = sessions + ?4, times = times + ?5, last = max(last, ?6),"
        f" fresh = kind != 'pair' OR sessions + ?4 >= {PAIRED_IN}",
        ((project, *key, sessions[key], times[key], last.get(key, 0)) for key in sorted(sessions)),
    )
    db.executemany(
        f"DELETE FROM tallies WHERE {_ONE} AND key = ? AND NOT sessions", [(project, *key) for key in gone]
    )
    if any(kind == "file" for kind, _ in gone):  # a file that became rarer overlaps more with its partners
        db.execute(
            f"UPDATE tallies SET fresh = 1 WHERE {_ONE} AND sessions >= {PAIRED_IN}", (project, "pair")
        )
    db.executemany("UPDATE facts SET observed_seq = seq WHERE session = ?", [(n,) for n in seen])
    db.execute("UPDATE projects SET patterns_due = 1 WHERE id = ?", (project,))


def _with_pairs(counts: dict[_Key, int]) -> dict[_Key, int]:
    files = sorted(key for kind, key in counts if kind == "file")
    return counts | {("pair", f"{a}\0{b}"): 1 for a, b in combinations(files, 2)}


def _insert(db: Connection, project: str, seen: Iterable[tuple[int, Sighting]]) -> None:
    rows = ((n, s.kind, s.key, project, s.times, s.first, s.last, s.seq) for n, s in seen)
    db.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def look_again(db: Connection, session: int) -> None:
    db.execute("UPDATE facts SET observed_seq = -1 WHERE session = ?", (session,))


def reset(db: Connection, project: str) -> None:
    """Has the next update count the project again from its steps."""
    for table in ("sightings", "tallies"):
        db.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
    of_project = "session IN (SELECT n FROM sessions WHERE project = ?)"
    db.execute(f"UPDATE facts SET observed_seq = -1 WHERE {of_project}", (project,))
    db.execute("UPDATE projects SET patterns_due = 1 WHERE id = ?", (project,))


def mark_detected(db: Connection, project: str) -> None:
    fresh = "tallies INDEXED BY tallies_fresh SET fresh = 0 WHERE fresh AND project = ? AND kind != 'pair'"
    db.execute(f"UPDATE {fresh}", (project,))
    db.execute("UPDATE projects SET patterns_due = 0 WHERE id = ?", (project,))


def tally(db: Connection, project: str, kind: str, key: str) -> Tally:
    found = select_one(db, Tally, f"SELECT * FROM tallies WHERE {_ONE} AND key = ?", project, kind, key)
    return found or Tally(kind, key, 0, 0)


def fresh_keys(db: Connection, project: str, kind: str) -> list[str]:
    return column(db, f"SELECT key FROM {_FRESH} AND {_ONE}", (project, kind))


def keys_descending(db: Connection, project: str, kind: str) -> Iterator[str]:
    rows = db.execute(f"SELECT key FROM tallies WHERE {_ONE} ORDER BY key DESC", (project, kind))
    return (key for (key,) in rows)


def most_sessions(db: Connection, project: str, kind: str, count: int) -> list[Tally]:
    """Among those seen in more than one."""
    return select(
        db, Tally, f"SELECT * FROM {_REPEATED} ORDER BY sessions DESC, key DESC LIMIT ?", project, kind, count
    )


def latest_repeated(db: Connection, project: str, kind: str, count: int) -> list[Tally]:
    return select(
        db, Tally, f"SELECT * FROM {_REPEATED} ORDER BY last DESC, key LIMIT ?", project, kind, count
    )


def most_often_under(db: Connection, project: str, kind: str, prefix: str, count: int) -> list[Tally]:
    """Of the keys whose first line is `prefix`. Among equals, commands come before edits."""
    query = (
        f"SELECT * FROM tallies WHERE {_ONE} AND key > ? AND key < ? ORDER BY times DESC, key DESC LIMIT ?"
    )
    return select(db, Tally, query, project, kind, prefix + "\n", prefix + "\v", count)


def count_between(db: Connection, project: str, kind: str, least: int, below: float) -> int:
    """How many keys have that many sessions."""
    query = f"SELECT count(*) FROM {_REPEATED} AND sessions >= ? AND sessions < ?"
    return int(column(db, query, (project, kind, least, below))[0])


def average_sessions(db: Connection, project: str, kind: str) -> float:
    return float(column(db, f"SELECT avg(sessions) FROM tallies WHERE {_ONE}", (project, kind))[0] or 0)


def tool_use(db: Connection, project: str) -> tuple[dict[str, Tally], dict[str, Tally]]:
    """By tool: in this project, and in all the others together."""
    query = (
        "SELECT kind, key, sum(sessions) AS sessions, sum(times) AS times FROM tallies"
        " WHERE project IN (SELECT id FROM projects WHERE (id = ?) = ?) AND kind = 'tool' GROUP BY key"
    )
    here, elsewhere = ({t.key: t for t in select(db, Tally, query, project, own)} for own in (True, False))
    return here, elsewhere


def candidate_pairs(db: Connection, project: str) -> list[Pair]:
    """Most frequent first."""
    query = f"SELECT key, sessions FROM {_FRESH} AND {_ONE} ORDER BY 2 DESC, 1"
    rows = [(*key.split("\0"), together) for key, together in db.execute(query, (project, "pair"))]
    alone = {path: tally(db, project, "file", path).sessions for path in {p for row in rows for p in row[:2]}}
    return [Pair((a, b), together, (alone[a], alone[b])) for a, b, together in rows]


def drop_candidates(db: Connection, project: str, pairs: Iterable[Pair]) -> None:
    keys = [(project, "pair", "\0".join(pair.files)) for pair in pairs]
    db.executemany(f"UPDATE tallies SET fresh = 0 WHERE {_ONE} AND key = ?", keys)


def _showing_all(keys: list[str]) -> str:
    also = " AND EXISTS (SELECT 1 FROM sightings WHERE session = s.session AND kind = s.kind AND key = ?)"
    return f"FROM sightings s WHERE {_ONE} AND key = ?" + also * (len(keys) - 1)


def count_together(db: Connection, project: str, files: list[str], enough: int) -> int:
    query = f"SELECT count(*) FROM (SELECT 1 {_showing_all(files)} LIMIT ?)"
    return int(column(db, query, (project, "file", *files, enough))[0])


def where_seen(
    db: Connection, project: str, kind: str, keys: list[str], most: int = _RECENT_SESSIONS
) -> Seen:
    """The sessions that show all of these keys."""
    return _seen(db, _showing_all(keys), (project, kind, *keys), most)


def seen_between(
    db: Connection, project: str, kind: str, low: str, high: str, most: int = _RECENT_SESSIONS
) -> Seen:
    """The sessions that show any key in this range."""
    return _seen(db, f"FROM sightings WHERE {_ONE} AND key BETWEEN ? AND ?", (project, kind, low, high), most)


def _seen(db: Connection, rows: str, values: tuple[str, ...], most: int) -> Seen:
    count, first, last = db.execute(
        f"SELECT count(DISTINCT session), min(first), max(last) {rows}", values
    ).fetchone()
    newest = column(
        db, f"SELECT DISTINCT session {rows} ORDER BY key DESC, last DESC LIMIT ?", (*values, most)
    )
    return Seen(count, first, last, newest)


def latest(db: Connection, project: str, kind: str, key: str, count: int) -> list[tuple[int, Sighting]]:
    """With the session of each."""
    query = (
        f"SELECT session, times, first, last, seq FROM sightings WHERE {_ONE} AND key = ? ORDER BY last DESC"
    )
    rows = db.execute(f"{query} LIMIT ?", (project, kind, key, count))
    return [(session, Sighting(kind, key, *rest)) for session, *rest in rows]


def last_step(db: Connection, project: str, kind: str, key: str) -> tuple[int, int]:
    ((session, sighting),) = latest(db, project, kind, key, 1)
    return session, sighting.seq


def latest_corrections(db: Connection, project: str, count: int) -> list[tuple[str, Step]]:
    """With the id of each one's session."""
    query = (
        "SELECT id, n, seq FROM sightings s JOIN sessions ON n = session"
        " WHERE s.project = ? AND kind = 'correction' ORDER BY last DESC LIMIT ?"
    )
    found = [(session, step_log.one(db, n, seq)) for session, n, seq in db.execute(query, (project, count))]
    return [(session, step) for session, step in found if step.kind]


def starts_since(db: Connection, project: str, since: float) -> list[tuple[float, int]]:
    """The last few hundred, oldest first."""
    query = f"SELECT last, session FROM sightings WHERE {_ONE} AND key = '' AND last > ?"
    return db.execute(f"{query} ORDER BY last DESC LIMIT 300", (project, "start", since)).fetchall()[::-1]


def set_restart_clusters(db: Connection, project: str, completed_by: list[tuple[float, int]]) -> None:
    """The one signal that no session shows by itself."""
    kind, key = "friction", "restart-cluster"
    db.execute(f"DELETE FROM sightings WHERE {_ONE} AND key = ?", (project, kind, key))
    _insert(db, project, ((session, Sighting(kind, key, 1, time, time, 0)) for time, session in completed_by))
