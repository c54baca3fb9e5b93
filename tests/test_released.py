"""The two promises of a release. docs/development.md says how the fixtures are made."""

import json
import lzma
import sqlite3
from contextlib import closing

import pytest

from engram_core.app.search import KINDS
from engram_core.data_folder import users_folder
from engram_core.store import opening
from engram_core.store.connection import SCHEMA_VERSION, Connection
from tests.support import released
from tests.support.released import FORMATS

EVERY_FORMAT = pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))


def unpack(version, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(lzma.decompress((FORMATS / f"{version}/engram.db.xz").read_bytes()))


def holds(now, then):
    """A later release may add keys, which changes a checksum, and scores fall with age."""
    if isinstance(then, dict):
        return all(key in ("score", "checksum") or holds(now[key], value) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def assert_whole(version, home):
    released.run("export", home / "now.jsonl")
    now, then = (
        [json.loads(line) for line in path.read_bytes().splitlines()[1:-1]]
        for path in (home / "now.jsonl", FORMATS / f"{version}/export.jsonl")
    )
    assert holds(now, then)
    shown, expected = released.views(), json.loads((FORMATS / f"{version}/views.json").read_bytes())
    # A search lists a session once. Each kind of account of it is still found when asked for.
    findable = {hit["id"]: hit for kind in KINDS for hit in released.view(f"search kiwi --kind {kind}")}
    shown["search kiwi"] = [findable[hit["id"]] for hit in expected["search kiwi"]]
    for views in (shown, expected):
        views["patterns"] = sorted((each["kind"], each["title"], each["count"]) for each in views["patterns"])
    assert holds(shown, expected)


@EVERY_FORMAT
def test_a_database_of_each_format_opens_whole(home, version):
    unpack(version, home / ".claude/engram/engram.db")
    assert_whole(version, home)


def test_a_migration_leaves_no_text_in_free_pages(home, monkeypatch):
    """Whatever SQLite was built to do: upstream's leaves freed pages as they are."""
    unpack(2, path := home / ".claude/engram/engram.db")
    with closing(sqlite3.connect(path)) as db, db:
        row = "INSERT INTO steps (session, seq, time, kind, target, subagent) VALUES (1, ?, 0, 'run', ?, 0)"
        db.executemany(row, [(seq, "deploy to the zanzibar cluster") for seq in range(1000, 9000)])

    def start_with_it_off(db, *arguments, real=Connection.__init__, **options):
        real(db, *arguments, **options)
        db.execute("PRAGMA secure_delete = OFF")

    monkeypatch.setattr(Connection, "__init__", start_with_it_off)
    opening.connect(users_folder()).close()
    assert path.read_bytes().count(b"zanzibar") <= 1  # the packed steps may spell it out once


@EVERY_FORMAT
def test_an_export_of_each_format_imports_whole(home, version):
    released.run("import", FORMATS / f"{version}/export.jsonl")
    assert_whole(version, home)


def test_the_schema_changes_only_with_a_new_format(db, home):
    query = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE '\\_%' ESCAPE '\\' ORDER BY 1, 2"
    unpack(SCHEMA_VERSION, home / "stored.db")
    with closing(sqlite3.connect(home / "stored.db")) as stored:
        assert stored.execute(query).fetchall() == db.execute(query).fetchall()


def test_nothing_public_is_lost_and_all_of_it_is_in_the_snapshot(home):
    now, promised = released.interface(home), set(released.SNAPSHOT.read_text().splitlines())
    assert promised - now == set(), "this would break programs written against a release"
    assert now - promised == set(), "add it with `python -m tests.support.released`"
