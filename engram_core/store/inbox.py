"""How an event enters the store: straight from the hook, or later from the spool. Hooks import this.

Spooled events can arrive after newer ones, so every update is decided by the event's own time.
"""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.project import locate
from engram_core.store import event_files, identity, queue, session_keys
from engram_core.store.connection import SCHEMA_VERSION, Connection, DatabaseError
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Event, Place

_BUSY_TIMEOUT = 0.05  # seconds that a hook waits for another writer


def open_if_current(folder: DataFolder) -> Connection | None:
    """Opens the database quickly. Returns None if it is missing, unusable or of another version."""
    if not os.path.exists(folder.file(paths.DATABASE)):
        return None
    try:
        db = Connection(folder, timeout=_BUSY_TIMEOUT)
        if db.format_version() != SCHEMA_VERSION:
            return None
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA wal_autocheckpoint = 0")
    except DatabaseError:
        return None
    return db


def record(folder: DataFolder, db: Connection | None, event: Event) -> bool:
    """Applies the event, or else spools it. Returns whether it may leave work for the worker."""
    if db is not None:
        try:
            db.execute("BEGIN IMMEDIATE")
            with db:
                return apply(db, event)
        except DatabaseError:
            pass  # it is busy or damaged
    event_files.add_to_spool(folder, event)
    return event["kind"] != "off"


def record_off(
    folder: DataFolder, db: Connection | None, agent: str, session: str, place: Place | None = None
) -> None:
    """Records that a session runs with Engram off, also in a file that outlasts the database.

    From `place`, an excluded project learns of its new path or remote.
    """
    event: Event = {"kind": "off", "agent": agent, "session": session, "time": 0}
    if place:
        record(folder, db, {**event, "place": place})
    else:
        record(folder, db, event)
    event_files.mark_session_off(folder, event)


def is_off(db: Connection, event: Event) -> bool:
    """Returns whether the event's session has been switched off, or its place is excluded."""
    query = "SELECT 1 FROM sessions WHERE id = :session AND agent = :agent AND off"
    if db.execute(query, event).fetchone():
        return True
    return identity.is_excluded(db, event["place"])


def admit(db: Connection, event: Event) -> bool:
    """Returns whether the event may be recorded, and gives it the place where its session is at work.

    A session that only visits an excluded folder goes on, as capture leaves those turns out. Its event is
    given the session's own place.
    """
    if not is_off(db, event):
        if _may_work_elsewhere(db, event):
            from engram_core.store import at_work  # most sessions stay where they began

            event["place"] = at_work.place_of_event(db, event)
            event["is_away"] = at_work.is_away(db, event)
        return True
    query = (
        "SELECT coalesce(nullif(worktree, ''), root) FROM sessions"
        " WHERE id = :session AND agent = :agent AND NOT off AND root != ''"
    )
    row = db.execute(query, event).fetchone()
    if row is None:
        return False
    own_place = locate(row[0])
    if identity.is_excluded(db, own_place):
        return False
    event["place"] = own_place
    return True


def _may_work_elsewhere(db: Connection, event: Event) -> bool:
    query = """
        SELECT 1 FROM sessions LEFT JOIN session_moves ON session = n WHERE id = ? AND agent = ?
        AND root != '' AND (works_in != '' OR ? NOT IN (root, worktree))
    """
    if db.execute(query, (event["session"], event["agent"], event["place"]["root"])).fetchone():
        return True
    if event["kind"] != "start" or event.get("detail") != "clear":
        return False
    query = "SELECT 1 FROM session_moves JOIN sessions ON n = session WHERE pid = ?"
    return bool(db.execute(query, (event["pid"],)).fetchone())


def switch_off(db: Connection, session: int) -> None:
    """Switches a session off for good, because its transcript holds turns that must never be read."""
    with_later_parts = """
        SELECT ?1 UNION SELECT n FROM sessions
        WHERE substr(id, 9, 1) = '~' AND substr(id, 10) = (SELECT id FROM sessions WHERE n = ?1)
    """
    db.execute(
        f"UPDATE sessions SET off = 1, changes = 0, follows = NULL WHERE n IN ({with_later_parts})",
        (session,),
    )
    db.execute(f"DELETE FROM jobs WHERE session IN ({with_later_parts})", (session,))


def apply(db: Connection, event: Event) -> bool:
    """Updates the store, within the caller's transaction. Returns whether that leaves work for the worker."""
    if event["kind"] == "exclude":
        from engram_core.store import excluded_places  # most users exclude nothing

        excluded_places.exclude_again(db, event["place"])
        return False

    db.execute("INSERT OR IGNORE INTO sessions (agent, id) VALUES (:agent, :session)", event)
    query = "SELECT n, project FROM sessions WHERE id = :session AND agent = :agent"
    session, project = db.execute(query, event).fetchone()
    if event["kind"] == "off" or not admit(db, event):
        switch_off(db, session)
        if "place" in event:
            from engram_core.store import excluded_places

            excluded_places.note_excluded_place(db, event["place"])
        return False
    if event.get("briefed"):
        from engram_core.store import deliveries  # most events tell nothing

        deliveries.record(db, event["session"], event["briefed"], deliveries.BRIEF, event["time"])
    leaves_work = _APPLY_BY_KIND[event["kind"]](db, event, session, project)
    if event["kind"] != "end" or not project:  # an end may come long after the last turn
        session_keys.note(db, session, event["place"])
    return leaves_work


# Each of these is given the session's number and its project, which is empty at the session's first event.


def _apply_start(db: Connection, event: Event, session: int, project: str) -> bool:
    if project:
        identity.register(db, event["place"])  # the place may have gained a remote or a marker
    else:
        _assign_project(db, session, event["place"])
        _update_checkout(db, event, session)
    if event["detail"] == "fork":
        _skip_turns_copied_by_fork(db, event, session)
    elif event["detail"] == "resume":
        _keep_earlier_turns_unsent(db, event, session)
        _continue_in_this_clone(db, event, session)
    if _mark_seen(db, event, session):
        _reopen(db, session)
    db.execute(
        "UPDATE sessions SET started_at = ?, news = 0, device = '', follows = ?, shown_as_of = ? WHERE n = ?",
        (event["time"], event.get("follows"), event.get("shown_as_of", 0), session),
    )
    queue.add(db, queue.SWEEP, event["time"])
    return True


def _apply_prompt(db: Connection, event: Event, session: int, project: str) -> bool:
    if not project:
        _assign_project(db, session, event["place"])
        _update_checkout(db, event, session)
    if _mark_seen(db, event, session):
        _reopen(db, session)
    db.execute(
        "UPDATE sessions SET prompts_seen = prompts_seen + 1, prompted_at = max(prompted_at, ?) WHERE n = ?",
        (event["time"], session),
    )
    (prompts,) = db.execute("SELECT prompts_seen FROM sessions WHERE n = ?", (session,)).fetchone()
    is_digest_due = bool(prompts % event["digest_every"] == 0)
    if is_digest_due:
        queue.add_digest(db, session, "prompt", event["time"])
    return is_digest_due


def _apply_stop(db: Connection, event: Event, session: int, project: str) -> bool:
    if not project:
        _assign_project(db, session, event["place"])
    if not _has_left_project(db, event, project):
        _update_checkout(db, event, session)
    if _mark_seen(db, event, session):
        _reopen_if_swept(db, session)
    db.execute(
        "UPDATE sessions SET changes = changes + 1, stopped_at = max(stopped_at, ?) WHERE n = ?",
        (event["time"], session),
    )
    return True


def _apply_compaction(db: Connection, event: Event, session: int, project: str) -> bool:
    if not project:
        _assign_project(db, session, event["place"])
    if not _has_left_project(db, event, project):
        _update_checkout(db, event, session)
    if _mark_seen(db, event, session):
        _reopen_if_swept(db, session)
    db.execute("UPDATE sessions SET changes = changes + 1, snapshot_due = 1 WHERE n = ?", (session,))
    if event.get("loses_brief"):
        from engram_core.store import waiting  # most agents start the session anew

        waiting.mark_brief_lost(db, session)
    queue.add_digest(db, session, "compact", event["time"])
    return True


def _apply_end(db: Connection, event: Event, session: int, project: str) -> bool:
    if not project:
        _assign_project(db, session, event["place"])
    # An end long after the last turn must not hide that git has moved in between.
    if not _has_left_project(db, event, project) and not _has_checkout_of_last_turn(db, session):
        _update_checkout(db, event, session)
    if _mark_seen(db, event, session):
        db.execute(
            "UPDATE sessions SET ended_at = ?, end_reason = ? WHERE n = ?",
            (event["time"], event.get("detail", ""), session),
        )
    db.execute("UPDATE sessions SET changes = changes + 1 WHERE n = ?", (session,))
    queue.add_digest(db, session, "end", event["time"])
    return True


_APPLY_BY_KIND = {
    "start": _apply_start,
    "prompt": _apply_prompt,
    "stop": _apply_stop,
    "compact": _apply_compaction,
    "end": _apply_end,
}


def _assign_project(db: Connection, session: int, place: Place) -> None:
    project = identity.register(db, place)
    db.execute("UPDATE sessions SET project = ?, root = ? WHERE n = ?", (project, place["root"], session))


def _has_left_project(db: Connection, event: Event, project: str) -> bool:
    """Returns whether the session had a project before this event, and is now in another's folder."""
    return bool(project) and identity.find(db, event["place"]) != project


def _has_checkout_of_last_turn(db: Connection, session: int) -> bool:
    """Returns whether a checkout is stored, and no prompt has come since the last stop."""
    query = "SELECT 1 FROM sessions WHERE n = ? AND (prompted_at > stopped_at OR worktree = '')"
    return db.execute(query, (session,)).fetchone() is None


def _update_checkout(db: Connection, event: Event, session: int) -> None:
    """Stores the event's worktree, branch and commit, unless a later event has stored its own."""
    db.execute(
        "UPDATE sessions SET worktree = :root, branch = :branch, head = :head"
        " WHERE n = :n AND (seen_at <= :time OR worktree = '')",
        {**event["place"], "n": session, "time": event["time"]},
    )


def _mark_seen(db: Connection, event: Event, session: int) -> bool:
    """Stores when and how the session was last seen running. Returns False if a later event has done so."""
    cursor = db.execute(
        "UPDATE sessions SET seen_at = :time, pid = :pid, client = :client,"
        " attended = max(attended, :attended), route = :route, switches = :switches,"
        " transcript = coalesce(nullif(:transcript, ''), transcript)"
        " WHERE n = :n AND seen_at <= :time",
        {**event, "n": session, "switches": jsontext.dumps(event["switches"])},
    )
    return cursor.rowcount == 1


def _reopen(db: Connection, session: int) -> None:
    db.execute("UPDATE sessions SET ended_at = NULL, end_reason = '' WHERE n = ?", (session,))


def _reopen_if_swept(db: Connection, session: int) -> None:
    """Reopens a session that the sweep wrongly took for ended. An end that a hook reported stands."""
    db.execute(
        "UPDATE sessions SET ended_at = NULL, end_reason = '' WHERE n = ? AND end_reason = 'swept'",
        (session,),
    )


def _skip_turns_copied_by_fork(db: Connection, event: Event, session: int) -> None:
    """A fork copies its parent's turns without naming the parent, which may have run with Engram off."""
    db.execute(
        "UPDATE sessions SET read_from = ? WHERE n = ? AND EXISTS (SELECT 1 FROM sessions WHERE off)",
        (event["time"], session),
    )


def _keep_earlier_turns_unsent(db: Connection, event: Event, session: int) -> None:
    """Resuming imported history, or a session that ran without a model, must not send it to the model."""
    db.execute(
        "UPDATE sessions SET send_from = ? WHERE n = ?"
        " AND (end_reason = 'imported' OR switches LIKE '%\"ENGRAM_SKIP_LLM\"%')",
        (event["time"], session),
    )


def _continue_in_this_clone(db: Connection, event: Event, session: int) -> None:
    """Another device's session goes on in this folder, to which its later paths are relative."""
    db.execute(
        "UPDATE sessions SET root = ? WHERE n = ? AND device != '' AND project = ?",
        (event["place"]["root"], session, identity.find(db, event["place"])),
    )
