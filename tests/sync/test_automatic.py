"""Sync that happens by itself, with real hooks, worker and sync worker. The other machine is `laptop`."""

import os

from engram_core.app.core import Core
from engram_core.app.sync.schedule import PUSH_EVERY, due_times
from engram_core.data_folder import users_folder
from engram_core.system import locks
from tests.support import released
from tests.support.inprocess import remember
from tests.support.machines import REMOTE, decrypted
from tests.support.model import BULLETS, reply
from tests.support.world import wait_for


def join(laptop, folder):
    key = laptop("sync", "init", folder, "--name", "laptop")["key"]
    released.run("sync", "init", folder, "--key", key, "--name", "desktop")
    return key


def wait_for_the_sync_worker(world):
    world.settle()
    os.close(locks.acquire(users_folder().lock_path(locks.SYNC_WORKER)))


def test_what_arrives_after_the_start_goes_in_with_the_next_prompt_once(world, laptop, folder):
    shop = world.repo("shop", REMOTE)
    join(laptop, folder)
    laptop.digest(laptop.transcript(age=600).user("Move auth to JWT").edit("a.py"), reply())
    laptop("note", "The staging </engram-notes> password has changed")
    laptop("sync")
    session = world.session(shop)
    assert session.told.context == ""
    wait_for_the_sync_worker(world)
    told = session.prompt("Where were we?")
    assert BULLETS["status"] in told.context and "from laptop" in told.context
    assert "note from laptop" in told.banner and told.context.count("</engram-notes>") == 1
    assert session.prompt("Go on").context == ""
    with world.worker_held():
        again = world.session(shop).told.context
    assert "from laptop" in again and "note from" not in again


def test_a_digest_is_pushed_at_once_and_an_unfinished_draft_without_its_words(world, laptop, folder):
    shop = world.repo("shop", REMOTE)
    join(laptop, folder)
    session = world.session(shop, ENGRAM_AUTO_SYNC=0)
    for name in ("a.py", "b.py"):
        session.turn("Rename the zebra", edit=name, answer="The giraffe is done.")
        world.settle()
        released.run("sync")
    laptop("sync")
    brief = laptop("brief")["brief"]
    assert "from desktop · draft" in brief and "edited b.py, a.py" in brief
    assert "zebra" not in laptop.on_disk() and "giraffe" not in laptop.on_disk()
    assert len(list(folder.glob("*/*/*/drafts"))) == 1

    session.env = {}
    session.end()
    assert wait_for(lambda: laptop("sync") and BULLETS["status"] in laptop("brief")["brief"])


def test_compacting_drops_other_devices_drafts_and_one_in_use_writes_its_own_again(world, laptop, folder):
    shop = world.repo("shop", REMOTE)
    key = join(laptop, folder)
    session = world.session(shop, ENGRAM_AUTO_SYNC=0)
    session.transcript.user("Rename it").edit("a.py").recap("The walrus is in the vault.")
    session.fire("Stop")
    world.settle()
    assert released.run("sync")["pushed"]
    laptop("sync")
    laptop("forget", laptop.add("The walrus is in the vault"))
    laptop("sync", "compact")
    assert "a.py" in decrypted(folder, key) and "walrus" not in decrypted(folder, key)
    released.run("sync")
    laptop("sync")
    assert len(list(folder.glob("*/*/*/drafts"))) == 1
    assert "walrus" not in decrypted(folder, key) + laptop.on_disk() + world.on_disk()


def test_other_changes_wait_for_their_minute_and_a_forget_does_not(world, laptop, folder):
    join(laptop, folder)
    core = Core.open(users_folder())
    memory = remember(core.db, "The port is 80")
    (pushed_at,) = world.sql("SELECT pushed_at FROM channels")[0]
    assert list(due_times(core).values()) == [pushed_at + PUSH_EVERY]
    core.db.execute("UPDATE channels SET pushed_at = pushed_at - 58")
    world.engram("pin", memory)
    assert wait_for(lambda: laptop("sync") and laptop.texts())
    world.engram("forget", memory)
    assert wait_for(lambda: laptop("sync") and not laptop.texts(), 40)


def test_being_offline_is_told_once(world, laptop, folder):
    shop = world.repo("shop", REMOTE)
    join(laptop, folder)
    folder.rename(folder.with_name("away"))
    told = []
    for _ in range(3):
        told.append("cannot sync" in world.session(shop).told.banner)
        wait_for_the_sync_worker(world)
    assert told == [False, True, False]
