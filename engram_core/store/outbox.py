"""What each channel has yet to be sent. It names things, which are read as they stand when they are sent."""

from collections.abc import Iterator

from engram_core.store.connection import Connection

_QUEUE = "INSERT OR REPLACE INTO outbox (channel, kind, ref)"
_PERSONAL = "channels c WHERE c.project = ''"
# A memory of the user's own reaches a team only as a copy, so there it is queued as that copy's source.
_FOR_MEMORIES = (
    f"{_QUEUE} SELECT c.id, CASE WHEN c.project = '' OR m.team != '' THEN 'memories' ELSE 'sources' END, m.id"
    " FROM channels c CROSS JOIN memories m WHERE CASE WHEN m.team != '' THEN m.team = c.id"
    " ELSE c.project = '' OR (c.project = m.project AND instr(c.rule, m.kind))"
    "  OR EXISTS (SELECT 1 FROM memories copy WHERE shares = m.id AND shares != '' AND team = c.id) END"
)
_OF_KIND = {
    "memories": f"{_FOR_MEMORIES} AND",
    "handoffs": f"{_QUEUE} SELECT c.id, 'handoffs', m.id FROM handoffs m, {_PERSONAL} AND",
    "sessions": f"{_QUEUE} SELECT c.id, 'sessions', m.session FROM resume_points m, {_PERSONAL} AND",
}
_PAGE = 500


def queue_entity(db: Connection, entity: str, entity_id: str, came_from: str) -> None:
    db.execute(f"{_OF_KIND[entity]} m.id = ? AND c.id != ?", (entity_id, came_from))


def queue_source(db: Connection, channel: str, memory_id: str) -> None:
    own = "memories WHERE id = ? AND team = ''"
    db.execute(f"{_QUEUE} SELECT ?, 'sources', id FROM {own}", (channel, memory_id))


def queue_session(db: Connection, session: int, even_anothers: bool = False) -> None:
    db.execute(f"{_OF_KIND['sessions']} m.session = ? AND (? OR m.device = '')", (session, even_anothers))


def queue_project(db: Connection, project: str) -> None:
    """With all that is in it, as when it is no longer excluded."""
    for start in _OF_KIND.values():
        db.execute(f"{start} m.project = ?", (project,))


def queue_name(db: Connection, project: str) -> None:
    db.execute(f"{_QUEUE} SELECT c.id, 'projects', ? FROM {_PERSONAL}", (project,))


def queue_everything(db: Connection, channel: str) -> None:
    for start in _OF_KIND.values():
        db.execute(f"{start} c.id = ?", (channel,))
    db.execute(f"{_QUEUE} SELECT channel, 'notes', id FROM notes WHERE channel = ?", (channel,))


def queue_note(db: Connection, channel: str, note: str) -> None:
    db.execute(f"{_QUEUE} VALUES (?, 'notes', ?)", (channel, note))


def queue_own_note(db: Connection, note: str) -> None:
    """Again, if it went to the user's own devices."""
    db.execute(
        f"{_QUEUE} SELECT c.id, 'notes', n.id FROM notes n, {_PERSONAL} AND c.id = channel AND n.id = ?",
        (note,),
    )


def hurry(db: Connection) -> None:
    db.execute("UPDATE channels SET due = 1 WHERE NOT due AND id IN (SELECT channel FROM outbox)")


def count(db: Connection, channel: str) -> int:
    return int(db.execute("SELECT count(*) FROM outbox WHERE channel = ?", (channel,)).fetchone()[0])


def last(db: Connection, channel: str) -> int:
    """Whatever is queued after this, or again, gets a higher number."""
    return int(db.execute("SELECT max(n) FROM outbox WHERE channel = ?", (channel,)).fetchone()[0] or 0)


def waiting(db: Connection, channel: str, up_to: int) -> Iterator[tuple[str, str]]:
    query = "SELECT n, kind, ref FROM outbox WHERE +channel = ? AND n > ? AND n <= ? ORDER BY n LIMIT ?"
    after = 0
    while page := db.execute(query, (channel, after, up_to, _PAGE)).fetchall():
        yield from ((kind, ref) for _, kind, ref in page)
        after = page[-1][0]


def take_sources(db: Connection, channel: str, only_copied: bool) -> list[str]:
    copied = " AND EXISTS (SELECT 1 FROM memories WHERE shares = ref AND shares != '' AND team = channel)"
    where = "FROM outbox WHERE channel = ? AND kind = 'sources'" + copied * only_copied
    found = [ref for (ref,) in db.execute(f"SELECT ref {where}", (channel,))]
    db.execute(f"DELETE {where}", (channel,))
    return found


def mark_sent(db: Connection, channel: str, up_to: int) -> None:
    db.execute("DELETE FROM outbox WHERE channel = ? AND n <= ? AND kind != 'sources'", (channel, up_to))
