"""Threads and requests are shown, withdrawn, moved, counted and recovered as handoffs are."""

import shutil
import time

from engram_core import paths
from engram_core.app.remote_changes import remove_emptied_projects
from engram_core.app.repair import repair
from engram_core.app.upkeep import keep_up
from engram_core.store import deliveries, threads
from engram_core.store.database import column
from engram_core.store.threads import BranchSighting
from tests.support.branching import branching
from tests.support.inprocess import brief, core_of, digest, prompt_for, read
from tests.support.machines import Machine, joined, sync_all
from tests.support.model import reply
from tests.support.world import git

WORK = "Rotate the narwhal keys"
SAID = "can you split this as the axolotl does?"
COMMITS = {"topic": "commit-size", "text": "Split work as the axolotl does", "quote": SAID}
BOTH = reply(open=[WORK], requests=[COMMITS])


def stored(world, folder):
    rows = world.json("threads", cwd=folder) + world.json("requests", cwd=folder)
    return [row["text"] for row in rows]


def digested_turn(db, world, shop, answer):
    """Returns a function that rewinds the turn."""
    transcript = branching(world, shop)
    transcript.turn("Add a login page")
    point = transcript.turn(SAID)
    digest(db, transcript, answer)

    def rewind():
        transcript.tip = point
        transcript.turn("Add a logout page")
        read(db, transcript.path)
        return transcript

    return rewind


def test_show(db, world, shop):
    digest(db, world.transcript(shop).user(SAID), BOTH)
    digest(db, world.transcript(shop).user(SAID), BOTH)
    thread = world.json("threads", cwd=shop)[0]["id"]
    world.engram("threads", "close", thread)
    shown = world.json("show", thread[:6])
    assert (shown["kind"], shown["text"], shown["state"]) == ("thread", WORK, "closed")
    assert "close by user" in world.engram("show", thread)

    request = world.json("requests", cwd=shop)[0]["id"]
    shown = world.json("show", request)
    assert (shown["kind"], shown["state"], len(shown["askings"])) == ("request", "repeated", 2)
    assert SAID in world.engram("show", request)


def test_a_rewound_turn_takes_its_thread_and_request_along(db, world, shop):
    transcript = digested_turn(db, world, shop, BOTH)()
    assert stored(world, shop) == []
    told = prompt_for(db, transcript).request.prompt + brief(db, shop)
    assert "narwhal" not in told and "axolotl" not in told

    found = world.json("forget", "--find", "narwhal axolotl", cwd=shop)
    assert sorted(match["kind"] for match in found) == ["request", "thread"]
    for match in found:
        assert world.json("show", match["id"])["state"] == "retracted"
        world.engram("forget", match["id"])
    assert world.json("forget", "--find", "narwhal axolotl", cwd=shop) == []


def test_so_does_a_turn_that_is_excluded_later(db, world, shop):
    client = world.repo("client")
    transcript = branching(world, shop)
    transcript.turn(f"{SAID} See {client}/a.py")
    transcript.turn("Add a login page")
    digest(db, transcript, BOTH)
    assert stored(world, shop) == [WORK, COMMITS["text"]]
    world.engram("exclude", cwd=client)
    world.engram("ingest", "--all")
    assert stored(world, shop) == []


def test_a_thread_that_another_session_has_named_stays(db, world, shop):
    rewind = digested_turn(db, world, shop, BOTH)
    digest(db, world.transcript(shop).user("Go on"), reply(open=[WORK]))
    rewind()
    assert stored(world, shop) == [WORK]


def test_a_thread_that_the_rewound_turn_closed_opens_again(db, world, shop):
    thread = world.json("threads", "add", WORK, cwd=shop)
    rewind = digested_turn(db, world, shop, reply(closed=[thread["id"]]))
    assert stored(world, shop) == []
    rewind()
    assert world.json("threads", cwd=shop) == [thread]


def test_a_dropped_request_stays_dropped_without_the_turns_words(db, world, shop):
    rewind = digested_turn(db, world, shop, BOTH)
    world.engram("requests", "drop", world.json("requests", cwd=shop)[0]["id"])
    assert "axolotl" not in prompt_for(db, rewind()).request.prompt
    assert [request["state"] for request in world.json("requests", cwd=shop)] == ["dropped"]


def test_a_merge_takes_them_along_and_leaves_one_of_two_equal_threads(db, world, shop):
    blog = world.repo("blog")
    for folder in (shop, blog):
        digest(db, world.transcript(folder).user(SAID), BOTH)
    world.engram("projects", "merge", blog, shop)
    assert stored(world, shop) == [WORK, COMMITS["text"]]
    assert "asked before: " in world.engram("brief", cwd=shop)


def test_they_follow_a_clone_to_its_new_remote(home):
    laptop = Machine(home, "laptop")
    desktop = Machine(home, "desktop")
    joined(home / "target", laptop, desktop)
    laptop.digest(laptop.transcript().user(SAID), BOTH)
    sync_all(laptop, desktop)
    git(laptop.shop, "remote", "set-url", "origin", "git@example.com:acme/airship.git")
    sync_all(laptop, desktop)
    assert [row["text"] for row in laptop("threads") + laptop("requests")] == [WORK, COMMITS["text"]]


def test_a_project_without_a_folder_stays_for_the_sake_of_a_thread(db, world, shop):
    world.engram("threads", "add", WORK, cwd=shop)
    db.execute("UPDATE projects SET root = ''")
    remove_emptied_projects(core_of(db))
    assert len(world.json("projects")) == 1


def test_they_are_counted_and_the_wiki_lists_the_open_threads(db, world, shop):
    for _ in range(2):
        digest(db, world.transcript(shop).user(SAID), reply(requests=[COMMITS]))
    thread = world.json("threads", "add", f"{WORK} [[now]]", cwd=shop)["id"]
    totals = world.json("stats", cwd=shop)
    assert (totals["threads"], totals["requests"]) == (1, 1)
    (page,) = world.home.rglob("Handoffs.md")
    assert WORK in page.read_text() and "[[now]]" not in page.read_text()
    world.engram("threads", "close", thread)
    assert WORK not in page.read_text()


def test_old_deliveries_and_the_sightings_of_ended_threads_are_pruned(db, world, shop):
    ended, still_open = (world.json("threads", "add", text, cwd=shop)["id"] for text in (WORK, "Port it"))
    world.engram("threads", "close", ended)
    for thread in (ended, still_open):
        threads.save_sighting(db, BranchSighting(thread, "a", "b", was_apart=True))
    deliveries.record(db, "old", ["m"], deliveries.BRIEF, time.time() - 31 * 86400)
    deliveries.record(db, "new", ["m"], deliveries.BRIEF, time.time())
    keep_up(core_of(db))
    assert column(db, "SELECT thread FROM branch_sightings") == [still_open]
    assert column(db, "SELECT session FROM deliveries") == ["new"]


def test_they_are_salvaged_with_a_memorys_cues(home):
    machine = Machine(home, "laptop")
    machine.digest(machine.transcript().user(SAID), BOTH)
    machine.add("The ledger is append-only", "--cue", "file:billing/*")
    shutil.rmtree(machine.data / paths.BACKUPS, ignore_errors=True)
    (machine.data / paths.CUED_FOLDERS).unlink()
    with machine.store() as db:
        (page,) = column(db, "SELECT rootpage FROM sqlite_master WHERE name = 'threads'")
        (size,) = column(db, "PRAGMA page_size")
    with open(machine.data / paths.DATABASE, "r+b") as database:
        database.seek((page - 1) * size)
        database.write(b"\xff" * size)

    with machine.core() as core:
        assert repair(core).failure == ""
    assert [row["text"] for row in machine("threads") + machine("requests")] == [WORK, COMMITS["text"]]
    assert str(machine.shop) in (machine.data / paths.CUED_FOLDERS).read_text()
