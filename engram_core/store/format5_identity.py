"""The tables that follow a repository from one remote to the next."""

import sqlite_utils


def migrate(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE project_successors (
            project TEXT NOT NULL, successor TEXT NOT NULL, PRIMARY KEY (project, successor)
        )
    """)
    db.execute("""
        CREATE TABLE replaced_remotes (
            project TEXT NOT NULL, old_key TEXT NOT NULL, new_key TEXT NOT NULL,
            PRIMARY KEY (project, old_key)
        )
    """)
