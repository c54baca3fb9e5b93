"""The projects and sessions of a store that 0.6.1 wrote follow today's rules once it is migrated."""

import shutil

import pytest

from engram_core.store import session_keys, sessions
from tests.support.machines import Machine, joined, sync_all
from tests.support.old_machine import UpdatableMachine
from tests.sync.test_exclusion import clone
from tests.sync.test_sessions import counts, two_turns
from tests.sync.test_starters import APP, BLOG, here, point


@pytest.fixture
def old(home):
    return UpdatableMachine(home, "old")


@pytest.fixture
def desktop(home):
    return Machine(home, "desktop")


def ids(machine):
    return sorted(each["id"] for each in machine("projects"))


def test_a_clone_that_had_left_its_starter_does_not_join_it_by_sync(home, old, desktop):
    old.add("App has a login")
    point(old, APP)
    old.add("App is blue")
    before = ids(old)
    old.update()
    assert ids(old) == before

    desktop.add("Starter has no tests")
    joined(home / "Dropbox", old, desktop)
    sync_all(old, desktop)
    assert here(old) == ["App has a login", "App is blue"]
    assert here(desktop) == ["Starter has no tests"]
    assert ids(old) == ids(desktop)


def test_such_a_clone_joins_the_project_of_its_new_remote(home, old, desktop):
    old.add("App has a login")
    point(old, APP)
    old.add("App is blue")
    old.update()
    point(desktop, APP)
    desktop.add("App ships on Fridays")
    joined(home / "Dropbox", desktop, old)
    sync_all(old, desktop)
    assert here(old) == here(desktop) == ["App has a login", "App is blue", "App ships on Fridays"]


def test_a_project_that_kept_its_remote_keeps_its_id(home, old):
    old.add("Shop uses Postgres")
    old.add("Notes are plain", "--project", clone(old, "notes", None))
    before = ids(old)
    old.update()
    joined(home / "Dropbox", old)
    assert ids(old) == before


def test_a_rename_that_was_synced_already_stays_one_project(home, old):
    other = UpdatableMachine(home, "other")
    old.add("Shop uses Postgres")
    other.add("Shop ships on Fridays")
    joined(home / "Dropbox", old, other)
    point(old, APP)
    old.add("Shop is renamed")
    sync_all(old, other)
    before = ids(old)
    old.update()
    other.update()
    sync_all(old, other)
    assert len(here(old)) == len(here(other)) == 3
    assert ids(old) == ids(other) == before


def test_turns_that_were_read_after_a_reinstall_travel(home, old, desktop):
    work = two_turns(old)
    old("ingest", work.path)
    key = joined(home / "Dropbox", old, desktop)
    shutil.rmtree(old.data)
    old("sync", "init", home / "Dropbox", "--key", key, "--name", "old")
    old("ingest", work.path)
    old("ingest", work.user("One more thing").edit("c.py").path)
    sync_all(old, desktop)
    assert counts(desktop)[0][0] == 2

    old.update()
    sync_all(old, desktop)
    assert counts(desktop)[0][0] == 3


def test_a_session_keeps_the_remote_that_it_was_last_seen_at(old):
    work = two_turns(old)
    old("ingest", work.path)
    point(old, BLOG)
    old.update()
    with old.store() as db:
        (session,) = sessions.starting_with(db, work.id)
        assert session_keys.at(db, session.n, session.root) == ["remote:example.com/acme/zeppelin"]
