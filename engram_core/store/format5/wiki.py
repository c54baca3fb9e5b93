"""Adds what tells an old version of a wiki page from the user's edit."""

from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute(
        "CREATE TABLE page_versions (root TEXT NOT NULL, id TEXT NOT NULL, number INTEGER NOT NULL,"
        " written TEXT NOT NULL, inode TEXT NOT NULL, PRIMARY KEY (id, root)) WITHOUT ROWID"
    )
    db.execute("CREATE TABLE page_edits (hash TEXT PRIMARY KEY) WITHOUT ROWID")
    # Every page is written once more, to give it a version.
    db.execute("UPDATE pages SET generated = ''")
    db.execute("DELETE FROM meta WHERE key = 'wiki_root'")
