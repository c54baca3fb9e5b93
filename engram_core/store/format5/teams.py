"""Adds what the team rule needs: the user's devices, each rule's homes, and the withdrawals made so far."""

import math
import os

from sqlite_utils import Database

from engram_core.project import MARKER_KEY, locate
from engram_core.text.strings import fingerprint


def migrate(db: Database) -> None:
    db.execute("ALTER TABLE conflicts ADD told INTEGER NOT NULL DEFAULT 0")
    db.execute("CREATE INDEX changes_withdrawing ON changes (entity_id) WHERE action = 'unshare'")
    _add_own_devices(db)
    _add_rule_homes(db)
    _log_withdrawals(db)


def _add_own_devices(db: Database) -> None:
    db.execute("CREATE TABLE own_devices (id TEXT PRIMARY KEY) WITHOUT ROWID")
    db.execute("""
        INSERT OR IGNORE INTO own_devices
        SELECT id FROM devices WHERE channel IN (SELECT id FROM channels WHERE project = '')
        UNION SELECT substr(name, 1, instr(name, '/') - 1) FROM segments
            WHERE channel IN (SELECT id FROM channels WHERE project = '')
        UNION SELECT device FROM changes WHERE action = 'share' AND author = 'user'
    """)


def _add_rule_homes(db: Database) -> None:
    """Has each team accept its project as it was last seen, unless that was merged from several."""
    db.execute("CREATE TABLE rule_homes (channel TEXT, home TEXT, until REAL, PRIMARY KEY (channel, home))")
    teams = db.execute("""
        SELECT channels.id, projects.id, root FROM channels JOIN projects ON projects.id = channels.project
        WHERE projects.id NOT IN (SELECT project FROM project_keys WHERE merged)
    """)
    for channel, project, root in teams.fetchall():
        keys = [key for (key,) in db.execute("SELECT key FROM project_keys WHERE project = ?", (project,))]
        if any(key.startswith(MARKER_KEY) for key in keys) and os.path.isdir(root):
            keys += locate(root)["keys"]  # the remote of a project with a marker is not stored
        for home in {project, *map(fingerprint, keys)}:
            db.execute("INSERT INTO rule_homes VALUES (?, ?, ?)", (channel, home, math.inf))


def _log_withdrawals(db: Database) -> None:
    """Logs each standing withdrawal in its memory's own history, so that even the next export has it."""
    device = db.execute("SELECT value || '-adopted' FROM meta WHERE key = 'device'").fetchone()[0]
    withdrawals = db.execute("""
        SELECT source.id, copy.id, copy.team, clock, batch FROM changes
        JOIN memories copy ON copy.id = entity_id
        JOIN memories source ON source.id = copy.shares AND source.team = ''
        WHERE action = 'unshare' AND copy.state = 'retracted'
    """)
    statement = """
        INSERT INTO changes (device, seq, clock, entity, entity_id, fields, batch, action, author)
        SELECT ?1, coalesce(max(seq), 0) + 1, ?2, 'memories', ?3, '{}', ?4, 'unshare', 'user'
        FROM changes WHERE device = ?1
    """
    queueing = """
        INSERT OR REPLACE INTO outbox (channel, kind, ref)
        SELECT id, 'memories', ? FROM channels WHERE project = ''
    """
    for source_id, copy_id, team, clock, batch in withdrawals.fetchall():
        if not fingerprint(team + source_id).startswith(copy_id):
            continue  # a second wording, which can go while the memory stays shared
        db.execute(statement, (device, clock, source_id, batch))
        db.execute(queueing, (source_id,))
