import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from engram_core import paths
from engram_core.data_folder import users_folder
from engram_core.store import opening, upgrade
from engram_core.store.connection import SCHEMA_VERSION
from engram_core.store.migrations import migrations
from engram_core.system import mounts


def test_the_store_is_wal_and_owner_only(world, shop):
    world.remembered(shop)
    assert world.sql("PRAGMA journal_mode") == [("wal",)]
    assert [path for path in [world.data, *world.data.rglob("*")] if path.stat().st_mode & 0o077] == []


def test_many_processes_meet_a_new_database(world):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: world.json("list"), range(6))) == [[]] * 6
    assert world.sql("SELECT count(*) FROM meta WHERE key = 'device'") == [(1,)]
    assert world.sql("PRAGMA user_version") == [(SCHEMA_VERSION,)]


def test_a_backup_precedes_a_migration(world, db, monkeypatch):
    for module in (opening, upgrade):
        monkeypatch.setattr(module, "SCHEMA_VERSION", SCHEMA_VERSION + 1)
    monkeypatch.setattr(migrations, "_migrations", list(migrations._migrations))
    migrations(name="later")(lambda db: db.execute("DELETE FROM meta"))
    opening.connect(users_folder()).close()
    assert db.execute("SELECT count(*) FROM meta").fetchone() == (0,)
    with closing(sqlite3.connect(world.data / f"backups/format-{SCHEMA_VERSION}.db")) as backup:
        assert backup.execute("SELECT key FROM meta").fetchall() == [("device",)]


@pytest.mark.parametrize("cause", ["damaged", "newer Engram"])
def test_an_unusable_database_is_left_alone_and_no_session_is_lost(world, model, shop, cause):
    path = world.data / "engram.db"
    world.sql("PRAGMA user_version = 999")
    if cause == "damaged":
        path.write_bytes(b"garbage" * 1000)
    before = path.read_bytes()

    world.worked(shop)
    doctor = world.run("doctor")
    assert doctor.returncode == 1
    assert cause in doctor.stdout
    assert cause in world.refusal("list")
    assert not world.json("status")["healthy"]
    assert path.read_bytes() == before

    path.unlink()
    assert world.json("digest")["digested"] == 1
    assert world.json("status")["healthy"]


@pytest.mark.parametrize(("kind", "found"), [("nfs4", "nfs4"), ("ext4", "")])
def test_a_network_mount_is_recognised(home, monkeypatch, kind, found):
    monkeypatch.setattr(paths, "read_text", lambda _: f"a / cifs rw 0 0\nb {home} {kind} rw 0 0")
    assert mounts.network_filesystem(str(home)) == found
