"""Stores the parts of sessions that have moved, and where those sessions are. `model.parts` has the idea."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from engram_core.model.parts import AGENTS_ID_OF_LATER_PART, IS_LATER_PART, agents_id, later_part_id
from engram_core.model.session import Session
from engram_core.project import locate
from engram_core.store import identity, queue, session_keys, sessions
from engram_core.store.connection import Connection
from engram_core.store.database import column, select, transaction

if TYPE_CHECKING:
    from engram_core.model.plain import Place

_LATER_PARTS = f"{IS_LATER_PART} AND {AGENTS_ID_OF_LATER_PART} = ?"
# What hooks tell of a session as a whole, and so holds for each part.
_RUN_COLUMNS = (
    "attended, pid, client, route, switches, send_from, started_at, seen_at, prompted_at, stopped_at"
)
_END_COLUMNS = "transcript, ended_at, end_reason"


class Moves(NamedTuple):
    """Each is a project's folder. All are empty for a session that an earlier release has read."""

    began_in: str
    stands_in: str  # where its working folder is
    works_in: str  # where its last turn belongs


def moves_of(db: Connection, first: Session) -> Moves | None:
    """Returns None for a session that has never left its project."""
    query = "SELECT began_in, stands_in, works_in FROM session_moves WHERE session = ?"
    row = db.execute(query, (first.n,)).fetchone()
    return Moves(*row) if row else None


def save_moves(db: Connection, first: Session, moves: Moves) -> None:
    db.execute("INSERT OR REPLACE INTO session_moves VALUES (?, ?, ?, ?)", (first.n, *moves))


def drop_moves(db: Connection, first: Session) -> None:
    db.execute("DELETE FROM session_moves WHERE session = ?", (first.n,))


def first_of(db: Connection, session: Session) -> Session:
    """Returns the session itself, unless it is a later part of one that is here."""
    if agents_id(session.id) == session.id:
        return session
    return sessions.find(db, session.agent, agents_id(session.id)) or session


def later(db: Connection, first: Session) -> list[Session]:
    query = f"SELECT * FROM sessions WHERE {_LATER_PARTS} AND agent = ?"
    return sorted(select(db, Session, query, first.id, first.agent), key=lambda part: part.n)


def every(db: Connection, session: Session) -> list[Session]:
    """Returns the parts of the session that this is one of, as they now stand, the first part first."""
    first = sessions.get(db, first_of(db, session).n)
    return [first, *later(db, first)]


def ids_with(db: Connection, session_id: str) -> set[str]:
    """Returns the ids of all the parts of the session that this is one of."""
    first_id = agents_id(session_id)
    return {session_id, first_id, *column(db, f"SELECT id FROM sessions WHERE {_LATER_PARTS}", (first_id,))}


def at_work(db: Connection, first: Session) -> Session:
    """Returns the part that has the session's last turn."""
    moves = moves_of(db, first)
    if moves is None or moves.works_in in ("", first.root):
        return first
    project = identity.find(db, locate(moves.works_in))
    return next((part for part in later(db, first) if part.project == project and not part.off), first)


def projects_of(db: Connection, session: Session) -> set[str]:
    """Returns the projects whose briefs may tell of the session, with the one that it began in."""
    its_parts = every(db, session)
    found = {part.project for part in its_parts}
    moves = moves_of(db, its_parts[0])
    if moves and moves.began_in:
        found.add(identity.find(db, locate(moves.began_in)))
    return found


def began_in(db: Connection, session: Session) -> str:
    """Returns the folder of the project in which the agent was started."""
    first = first_of(db, session)
    moves = moves_of(db, first)
    return (moves and moves.began_in) or first.root


def add(db: Connection, first: Session, place: Place) -> Session:
    """Returns the session's part for the place's project, which is added if need be."""
    with transaction(db):
        project = identity.register(db, place)
        for part in every(db, first):
            if part.project == project and not part.off:
                return part
        ids = (later_part_id(first.id, project, attempt) for attempt in count())
        part_id = next(part_id for part_id in ids if not sessions.find(db, first.agent, part_id))
        copied = f"agent, read_from, {_RUN_COLUMNS}, {_END_COLUMNS}"
        cursor = db.execute(
            f"INSERT INTO sessions (id, project, root, worktree, {copied})"
            f" SELECT ?1, ?2, ?3, ?3, {copied} FROM sessions WHERE n = ?4",
            (part_id, project, place["root"], first.n),
        )
        assert cursor.lastrowid
        session_keys.note(db, cursor.lastrowid, place)
        return sessions.get(db, cursor.lastrowid)


def refile(db: Connection, first: Session, place: Place) -> None:
    """Files a session under another project, as it has done nothing where it began."""
    from engram_core.store import sightings

    project = identity.register(db, place)
    db.execute(
        "UPDATE sessions SET project = ?1, root = ?2, worktree = ?2, branch = '', head = '' WHERE n = ?3",
        (project, place["root"], first.n),
    )
    db.execute("UPDATE resume_points SET project = ? WHERE session = ?", (project, first.n))
    db.execute("UPDATE facts SET branch = '' WHERE session = ?", (first.n,))
    session_keys.note(db, first.n, place)
    db.execute("INSERT INTO index_due SELECT 'conversation', key FROM turns WHERE session = ?", (first.n,))
    sightings.replace(db, first.project, {first.n: []})
    sightings.look_again(db, first.n)


def send_back(db: Connection, n: int) -> bool:
    """Files a session under the project that it began in again, as the one that it went to is excluded.

    The next read takes out the turns that reached that. Returns False if it has nowhere to go back to.
    """
    first = sessions.get(db, n)
    moves = moves_of(db, first)
    if moves is None or moves.began_in in ("", first.root):
        return False
    place = locate(moves.began_in)
    if identity.is_excluded(db, place):
        return False
    db.execute("DELETE FROM resume_points WHERE session = ?", (n,))
    refile(db, first, place)
    save_moves(db, first, Moves(moves.began_in, moves.began_in, moves.began_in))
    sessions.mark_changed(db, n)
    return True


def set_checkout(db: Connection, part: Session, place: Place) -> None:
    statement = "UPDATE sessions SET worktree = :root, branch = :branch, head = :head WHERE n = :n"
    db.execute(statement, {**place, "n": part.n})


def keep_in_step(db: Connection, first: Session) -> None:
    """Gives the later parts what hooks have told since. Until they tell more, a part keeps a new route."""
    of_first = "FROM sessions WHERE n = ?"
    its_parts = f"{_LATER_PARTS} AND agent = ? AND NOT off AND device = ''"
    values = (first.n, first.id, first.agent)
    with transaction(db):
        db.execute(
            f"UPDATE sessions SET ({_RUN_COLUMNS}) = (SELECT {_RUN_COLUMNS} {of_first})"
            f" WHERE {its_parts} AND seen_at < ?",
            (*values, first.seen_at),
        )
        db.execute(
            f"UPDATE sessions SET ({_END_COLUMNS}) = (SELECT {_END_COLUMNS} {of_first}) WHERE {its_parts}",
            values,
        )


def in_step(db: Connection, n: int) -> Session:
    """Returns the session with this number, with all that hooks have told of it."""
    session = sessions.get(db, n)
    first = first_of(db, session)
    if first is session:
        return session
    keep_in_step(db, first)
    return sessions.get(db, n)


def queue_digests(db: Connection, first: Session, reason: str, queued_at: float) -> None:
    """Queues one for each later part that has something new."""
    from engram_core.store import jobs

    query = "SELECT 1 FROM facts WHERE session = ? AND seq > digested_seq"
    for part in later(db, first):
        is_due = part.route and not part.off and column(db, query, (part.n,))
        if is_due and not jobs.has(db, part.n):
            queue.add_digest(db, part.n, reason, queued_at)


def folders_at_work_in(db: Connection, roots: list[str]) -> list[str]:
    """Returns the folders of the open sessions that stand elsewhere, and are at work in one of these."""
    query = """
        SELECT stands_in, works_in FROM session_moves JOIN sessions ON n = session
        WHERE stands_in != works_in AND ended_at IS NULL AND NOT off
    """
    return [stands_in for stands_in, works_in in db.execute(query) if works_in in roots]
