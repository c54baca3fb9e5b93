"""Follows a repository from one remote to the next, and a session from one device to the next."""

import sqlite_utils

from engram_core.text.strings import fingerprint


def migrate(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE project_successors (
            project TEXT NOT NULL, successor TEXT NOT NULL, PRIMARY KEY (project, successor)
        )
    """)
    db.execute("""
        CREATE TABLE remote_changes (
            project TEXT NOT NULL, old_key TEXT NOT NULL, new_key TEXT NOT NULL,
            moved_to TEXT NOT NULL DEFAULT '', PRIMARY KEY (project, old_key)
        )
    """)
    db.execute("""
        CREATE TABLE related_remotes (
            old_key TEXT NOT NULL, new_key TEXT NOT NULL, PRIMARY KEY (old_key, new_key)
        )
    """)
    _note_earlier_remote_changes(db)
    _add_session_keys(db)
    _adopt_continued_sessions(db)


def _note_earlier_remote_changes(db: sqlite_utils.Database) -> None:
    """A project that has never been synced, and whose id fits none of its keys, has had another remote."""
    if db.execute("SELECT 1 FROM channels WHERE project = ''").fetchone():
        return
    for (project,) in db.execute("SELECT id FROM projects WHERE root != ''").fetchall():
        keys = [key for (key,) in db.execute("SELECT key FROM project_keys WHERE project = ?", (project,))]
        names = [key for key in keys if key.startswith(("id:", "remote:"))]
        if len(names) == 1 and names[0].startswith("remote:") and project not in map(fingerprint, keys):
            db.execute("INSERT INTO remote_changes VALUES (?, '', ?, '')", (project, names[0]))


def _add_session_keys(db: sqlite_utils.Database) -> None:
    """Each of this device's sessions gets its project's remote as last seen, if that has only one."""
    db.execute("""
        CREATE TABLE session_keys (
            session INTEGER NOT NULL, root TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (session, root, key)
        )
    """)
    db.execute("""
        INSERT INTO session_keys
        SELECT n, root, key FROM sessions JOIN (
            SELECT project, key FROM project_keys WHERE key GLOB 'id:*' OR key GLOB 'remote:*'
            GROUP BY project HAVING count(*) = 1 AND NOT max(merged)
        ) USING (project)
        WHERE key GLOB 'remote:*' AND device = '' AND NOT off
    """)


def _adopt_continued_sessions(db: sqlite_utils.Database) -> None:
    """A session is this device's to send once it has read or digested more of it than a summary brought."""
    db.execute("""
        CREATE TRIGGER session_goes_on_here AFTER UPDATE OF seq, digested_seq ON facts
        WHEN NOT old.is_summary AND NOT new.is_summary
            AND (new.seq > old.seq OR new.digested_seq > old.digested_seq)
        BEGIN
            UPDATE sessions SET device = '' WHERE n = new.session AND device != '';
        END
    """)
    continued = db.execute("""
        SELECT n FROM sessions JOIN facts ON n = session
        WHERE device != '' AND NOT is_summary AND seen_at AND last_at > seen_at
    """)
    for row in continued.fetchall():
        db.execute("UPDATE sessions SET device = '' WHERE n = ?", row)
        db.execute("UPDATE resume_points SET device = '' WHERE session = ?", row)
        db.execute(
            "INSERT OR REPLACE INTO outbox (channel, kind, ref)"
            " SELECT id, 'sessions', ? FROM channels WHERE project = ''",
            row,
        )
