"""Adds when each repository was excluded, and how each session's turns were last screened."""

import time
from pathlib import Path

from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute("""
        CREATE TABLE exclusion_periods (
            n INTEGER PRIMARY KEY, project TEXT NOT NULL, since REAL NOT NULL, until REAL,
            place_keys TEXT NOT NULL DEFAULT '[]'
        )
    """)
    db.execute("CREATE TABLE screenings (session INTEGER PRIMARY KEY, findings TEXT NOT NULL)")
    # Until now, only the date of its marker told since when a project has been excluded.
    data_folder = Path(db.execute("PRAGMA database_list").fetchone()[2]).parent
    for (project,) in db.execute("SELECT id FROM projects WHERE excluded").fetchall():
        marker = data_folder / "off" / f"0-project-{project}.json"
        since = min(marker.stat().st_mtime, time.time()) if marker.is_file() else 0
        db.execute("INSERT INTO exclusion_periods (project, since) VALUES (?, ?)", (project, since))
