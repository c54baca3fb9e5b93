"""A session goes on after a reinstall, or on two devices."""

import shutil

import pytest

from tests.support import released
from tests.support.machines import REMOTE, joined, sync_all
from tests.support.model import reply
from tests.sync.test_sessions import counts, reinstall, two_turns


def test_turns_that_follow_a_reinstall_travel(laptop, desktop, folder):
    work = two_turns(laptop)
    laptop("ingest", work.path)
    key = joined(folder, laptop, desktop)
    reinstall(laptop, folder, key)
    laptop("ingest", work.path)
    for prompts, file in [(3, "c.py"), (4, "d.py")]:
        laptop("ingest", work.user("One more thing").edit(file).path)
        sync_all(laptop, desktop)
        assert counts(desktop)[0][0] == counts(laptop)[0][0] == prompts
        assert file in desktop("brief")["brief"]


def test_a_digest_that_follows_a_reinstall_travels(laptop, desktop, folder):
    work = two_turns(laptop)
    laptop("ingest", work.path)
    key = joined(folder, laptop, desktop)
    reinstall(laptop, folder, key)
    laptop("ingest", work.path)
    laptop.digest(work, reply())
    sync_all(laptop, desktop)
    assert desktop("sessions")[0]["digested"]


@pytest.mark.parametrize("is_resumed", [False, True])
def test_turns_that_hooks_announce_after_a_reinstall_travel(world, laptop, folder, is_resumed):
    key = joined(folder, laptop)
    session = world.session(world.repo("shop", REMOTE), ENGRAM_AUTO_SYNC=0, ENGRAM_SKIP_LLM=1)
    session.turn("Rename it now", "a.py")
    world.settle()
    released.run("sync", "init", folder, "--key", key)
    shutil.rmtree(world.data)
    released.run("sync", "init", folder, "--key", key)
    released.run("ingest", "--all")
    if is_resumed:
        session.start("resume")
    session.turn("Port the signup", "c.py")
    world.settle()
    released.run("sync")
    laptop("sync")
    assert counts(laptop) == [(2, 0, ["a.py", "c.py"])]
    assert "c.py" in laptop("brief")["brief"]


@pytest.mark.parametrize("earlier_turns", [1, 3])
def test_of_two_continuations_the_later_reaches_both_briefs(laptop, desktop, folder, earlier_turns):
    work = two_turns(laptop)
    laptop("ingest", work.path)
    joined(folder, laptop, desktop)
    copy = desktop.transcript(session_id=work.id)
    shutil.copy(work.path, copy.path)
    desktop("ingest", copy.path)
    for _ in range(earlier_turns):
        copy.user("Try it this way").edit("early.py")
    desktop("ingest", copy.path)
    laptop("ingest", work.user("Try it that way").edit("late.py").path)
    sync_all(laptop, desktop)
    for machine in (laptop, desktop):
        assert "late.py" in machine("brief")["brief"]
        assert counts(machine)[0][0] == 2 + earlier_turns

    desktop("ingest", copy.user("And finish").edit("last.py").path)
    sync_all(desktop, laptop)
    for machine in (laptop, desktop):
        assert "last.py" in machine("brief")["brief"]
        assert counts(machine)[0][0] == 3 + earlier_turns


def test_a_turn_of_the_same_shape_as_another_devices_is_still_new(laptop, desktop, folder):
    work = two_turns(laptop)
    copy = desktop.transcript(session_id=work.id)
    shutil.copy(work.path, copy.path)
    laptop("ingest", work.user("Try it this way").edit("early.py").path)
    joined(folder, laptop, desktop)
    desktop("ingest", copy.user("Try it that way").edit("late.py").path)
    assert counts(desktop) == [(4, 0, ["a.py", "b.py", "early.py", "late.py"])]


def test_a_secret_from_beyond_the_summary_is_masked_in_later_turns(laptop, folder):
    work = two_turns(laptop)
    laptop("ingest", work.path)
    reinstall(laptop, folder, joined(folder, laptop))
    laptop("ingest", work.user("Use DB_PASSWORD=plum7Kettle9Orbit").edit("c.py").path)
    laptop("ingest", work.user("Log in with plum7Kettle9Orbit again").edit("d.py").path)
    brief = laptop("brief")["brief"]
    assert "Log in with" in brief
    assert "plum7Kettle9Orbit" not in brief
