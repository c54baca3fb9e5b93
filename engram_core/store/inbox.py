"""How an event enters the store: straight from the hook, or later from the spool.

Spooled events can arrive after newer ones, so every update is decided by the event's own time.
"""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.store import identity, queue
from engram_core.store.connection import Connection, DatabaseError
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Event, Place

SCHEMA_VERSION = 4

_FILES_KEPT_FOR = 90 * 86400  # Claude Code deletes a transcript after 30 days
_EXCLUSION = "0-project-"
_PATIENCE = 0.05  # seconds that a hook waits for another writer


def open_if_current(folder: DataFolder) -> Connection | None:
    path = folder.file(paths.DATABASE)
    if not os.path.exists(path):
        return None
    try:
        db = Connection(folder, timeout=_PATIENCE)
        if db.execute("PRAGMA user_version").fetchone()[0] != SCHEMA_VERSION:
            return None
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA wal_autocheckpoint = 0")
    except DatabaseError:
        return None
    return db


def record(folder: DataFolder, db: Connection | None, event: Event) -> bool:
    """Stores or spools the event. True if it may leave work for the worker."""
    if db is not None:
        try:
            db.execute("BEGIN IMMEDIATE")
            with db:
                return apply(db, event)
        except DatabaseError:
            pass
    name = _off_name(event) if event["kind"] == "off" else f"{event['time']:017.6f}-{os.getpid()}.json"
    paths.write_whole(folder.file(paths.SPOOL, name), jsontext.dumps(event))
    return event["kind"] != "off"


def record_off(folder: DataFolder, db: Connection | None, agent: str, session: str) -> None:
    """Also in a file, so that a database that is restored from a backup learns of it."""
    event: Event = {"kind": "off", "agent": agent, "session": session, "time": 0}
    record(folder, db, event)
    if not os.path.exists(path := folder.file(paths.OFF, _off_name(event))):
        paths.write_whole(path, jsontext.dumps(event))


def note_exclusion(folder: DataFolder, project: str, place: Place | None) -> None:
    """In a file, as for a session. None takes the note away."""
    path = folder.file(paths.OFF, f"{_EXCLUSION}{project}.json")
    if place:
        event: Event = {"kind": "exclude", "agent": "", "session": "", "time": 0, "place": place}
        paths.write_whole(path, jsontext.dumps(event))
    else:
        paths.remove(path)


def spool_what_is_off(folder: DataFolder) -> None:
    """For a database that is new, or older than those notes."""
    for path in spooled(folder, paths.OFF):
        paths.write_whole(folder.file(paths.SPOOL, os.path.basename(path)), paths.read_text(path))


def _off_name(event: Event) -> str:
    """One file a session: with Engram off, no worker drains them."""
    return f"0-{event['session'].encode().hex()[:200]}.json"


def spooled(folder: DataFolder, subfolder: str = paths.SPOOL) -> list[str]:
    return [folder.file(subfolder, name) for name in paths.names_in(folder.file(subfolder))]


def prune_files(folder: DataFolder, now: float) -> None:
    """A spool that nothing drains must not grow for ever. Word that a session was off stays until it is."""
    for path in spooled(folder) + spooled(folder, paths.OFF):
        is_owed = path.startswith((folder.file(paths.SPOOL, "0-"), folder.file(paths.OFF, _EXCLUSION)))
        try:
            if not is_owed and now - os.path.getmtime(path) > _FILES_KEPT_FOR:
                os.unlink(path)
        except FileNotFoundError:
            pass


def is_off(db: Connection, event: Event) -> bool:
    query = "SELECT 1 FROM sessions WHERE id = :session AND agent = :agent AND off"
    return bool(db.execute(query, event).fetchone()) or identity.is_excluded(db, event["place"])


def is_waiting(db: Connection, event: Event) -> bool:
    """Whether a digest, or what a sync has brought, may be owed to this session's next prompt."""
    query = "SELECT 1 FROM sessions WHERE id = :session AND agent = :agent AND (follows OR news = 1)"
    return bool(db.execute(query, event).fetchone())


def apply(db: Connection, event: Event) -> bool:
    kind = event["kind"]
    if kind == "exclude":
        db.execute("UPDATE projects SET excluded = 1 WHERE id = ?", (identity.register(db, event["place"]),))
        return False
    db.execute("INSERT OR IGNORE INTO sessions (agent, id) VALUES (:agent, :session)", event)
    n, project = db.execute(
        "SELECT n, project FROM sessions WHERE id = :session AND agent = :agent", event
    ).fetchone()
    if kind == "off" or is_off(db, event):
        switch_off(db, n)
        return False

    place = event["place"]
    here = identity.register(db, place) if kind == "start" or not project else identity.find(db, place)
    values = {"detail": "", "follows": None, "shown_as_of": 0, **event, **place, "n": n, "project": here}
    values["switches"] = jsontext.dumps(event["switches"])
    if not project:
        db.execute("UPDATE sessions SET project = :project, root = :root WHERE n = :n", values)
    if not project or (here == project and kind in ("stop", "compact", "end")):
        # An end long after the last turn must not hide that git has moved in between.
        settled = " AND (prompted_at > stopped_at OR worktree = '')" if kind == "end" else ""
        db.execute(
            "UPDATE sessions SET worktree = :root, branch = :branch, head = :head"
            f" WHERE n = :n AND (seen_at <= :time OR worktree = ''){settled}",
            values,
        )
    if kind == "start" and (guard := _GUARDS.get(event["detail"])):
        db.execute(guard, values)
    db.execute(
        "UPDATE sessions SET seen_at = :time, pid = :pid, client = :client,"
        " attended = max(attended, :attended),"
        " route = :route, switches = :switches, transcript = coalesce(nullif(:transcript, ''), transcript)"
        f"{_LIFETIME[kind]} WHERE n = :n AND seen_at <= :time",
        values,
    )
    db.execute(f"UPDATE sessions SET {_COUNTS[kind]} WHERE n = :n", values)

    if kind == "start":
        queue.add(db, queue.SWEEP, event["time"])
    elif kind == "prompt":
        prompts = db.execute("SELECT prompts_seen FROM sessions WHERE n = ?", (n,)).fetchone()[0]
        if prompts % event["digest_every"]:
            return False
    if kind not in ("start", "stop"):
        queue.add_digest(db, n, kind, event["time"])
    return True


_REOPEN = ", ended_at = NULL, end_reason = ''"
_REOPEN_IF_SWEPT = (
    ", ended_at = CASE end_reason WHEN 'swept' THEN NULL ELSE ended_at END,"
    " end_reason = replace(end_reason, 'swept', '')"
)
_LIFETIME = {
    "start": _REOPEN,
    "prompt": _REOPEN,
    "stop": _REOPEN_IF_SWEPT,
    "compact": _REOPEN_IF_SWEPT,
    "end": ", ended_at = :time, end_reason = :detail",
}
_GUARDS = {
    # A fork copies its parent's turns without naming the parent.
    "fork": "UPDATE sessions SET read_from = :time WHERE n = :n"
    " AND EXISTS (SELECT 1 FROM sessions WHERE off)",
    # Opening imported history, or a session that ran without a model, does not send it.
    "resume": "UPDATE sessions SET send_from = :time WHERE n = :n"
    " AND (end_reason = 'imported' OR switches LIKE '%\"ENGRAM_SKIP_LLM\"%')",
}
_COUNTS = {
    "start": "started_at = :time, news = 0, device = '', follows = :follows, shown_as_of = :shown_as_of",
    "prompt": "prompts_seen = prompts_seen + 1, prompted_at = max(prompted_at, :time)",
    "stop": "changes = changes + 1, stopped_at = max(stopped_at, :time)",
    "compact": "changes = changes + 1, snapshot_due = 1",
    "end": "changes = changes + 1",
}


def switch_off(db: Connection, session: int) -> None:
    """For good: its transcript now holds turns that must never be read."""
    db.execute("UPDATE sessions SET off = 1, changes = 0, follows = NULL WHERE n = ?", (session,))
    db.execute("DELETE FROM jobs WHERE session = ?", (session,))
