"""Unfinished work outlives its session, until it is done, closed, merged or stale."""

import pytest

from tests.support.inprocess import brief, digest, prompt_for
from tests.support.machines import Machine, joined, sync_all
from tests.support.model import reply
from tests.support.world import git

DAY = 86400
WORK = "Rotate the signing keys"


def open_threads(world, shop, *flags):
    return [thread["text"] for thread in world.json("threads", *flags, cwd=shop)]


def leave_open(db, world, shop, age=DAY):
    digest(db, world.transcript(shop, age=age).user("Move auth"), reply(open=[WORK]))
    return world.json("threads", "--all", cwd=shop)[0]["id"]


def test_a_digest_is_shown_its_own_threads_and_the_newest_among_many(db, world, shop):
    for number in range(20):
        older = world.transcript(shop, age=3 * DAY).user("Go")
        digest(db, older, reply(open=[f"Move the auth tokens of region {number} to the new signup table"]))
    transcript = world.transcript(shop, age=2 * DAY).user("Go")
    digest(db, transcript, reply(open=["Ask about the invoices"]))
    leave_open(db, world, shop)
    shown = prompt_for(db, transcript.user("Move the auth tokens to the signup table")).request.prompt
    assert WORK in shown and "Ask about the invoices" in shown
    assert 1 < shown.count("of region") < 20


def commit(shop, name):
    (shop / name).write_text(name)
    git(shop, "add", name)
    git(shop, "commit", "-m", name)


def test_a_quick_fix_does_not_wipe_out_open_work(db, world, shop):
    leave_open(db, world, shop, age=2 * DAY + 60)
    digest(db, world.transcript(shop).user("Fix the typo").edit("README.md"), reply(status="typo fixed"))
    assert "- status: typo fixed" in brief(db, shop)
    assert f"also open: {WORK} (2 days ago" in brief(db, shop)


def test_it_outlasts_the_handoff_and_then_goes_quiet_unless_touched(db, world, shop):
    leave_open(db, world, shop, age=20 * DAY)
    assert WORK in brief(db, shop)
    assert WORK not in brief(db, shop, 11 * DAY)
    leave_open(db, world, shop)
    assert brief(db, shop, 11 * DAY).count(WORK) == 1


def test_a_quiet_one_is_listed_only_on_request(db, world, shop):
    leave_open(db, world, shop, age=40 * DAY)
    assert (open_threads(world, shop), open_threads(world, shop, "--all")) == ([], [WORK])


def test_what_the_next_bullet_says_is_not_said_twice(db, world, shop):
    digest(db, world.transcript(shop).user("Go"), reply(next="rotate signing keys", open=[WORK]))
    assert "also open" not in brief(db, shop)


def test_a_digest_closes_only_what_it_was_shown_and_what_came_before_it(db, world, shop):
    thread_id = leave_open(db, world, shop)
    digest(db, world.transcript(world.repo("blog")).user("Go"), reply(closed=[thread_id]))
    digest(db, world.transcript(shop, age=3 * DAY).user("Go"), reply(closed=[thread_id]))
    assert open_threads(world, shop) == [WORK]

    transcript = world.transcript(shop).user("Rotate them")
    assert thread_id in prompt_for(db, transcript).request.prompt
    digest(db, transcript, reply(closed=[thread_id]))
    leave_open(db, world, shop)  # an older session, digested late
    assert open_threads(world, shop) == []


def test_the_user_adds_and_closes_one(world, shop):
    added = world.json("threads", "add", "Rotate the\nsigning keys", cwd=shop)
    assert (added["text"], added["branch"]) == (WORK, "main")
    assert f"also open: {WORK} (just now)" in world.session(shop).told.context
    world.engram("threads", "close", added["id"][:4])
    assert WORK not in world.engram("brief", cwd=shop)
    assert "closed already" in world.refusal("threads", "close", added["id"])
    assert "no thread has the id" in world.refusal("threads", "close", "ffffff")
    assert "threads` shows the ids" in world.refusal("threads", "close", "zz")
    assert "over the limit" in world.refusal("threads", "add", "x" * 401, cwd=shop)


WAYS_TO_MERGE = {
    "merge": [("merge", "--no-ff", "-m", "Merge", "keys")],
    "squash": [("merge", "--squash", "keys"), ("commit", "-m", "Keys")],
    "rebase": [("cherry-pick", "main..keys")],
}


@pytest.mark.parametrize("way", WAYS_TO_MERGE)
def test_it_ends_when_its_branch_is_merged_and_deleted(world, shop, way):
    git(shop, "switch", "-c", "keys")
    commit(shop, "a.py")
    commit(shop, "b.py")
    world.engram("threads", "add", WORK, cwd=shop)
    git(shop, "switch", "main")
    commit(shop, "other.py")
    assert open_threads(world, shop) == [WORK]

    for arguments in WAYS_TO_MERGE[way]:
        git(shop, *arguments)
    git(shop, "branch", "-D", "keys")
    world.session(shop)
    world.settle()
    assert WORK not in world.session(shop).told.context
    assert open_threads(world, shop) == []


def test_a_branch_without_work_of_its_own_is_not_merged(world, shop):
    git(shop, "switch", "-c", "keys")
    world.engram("threads", "add", WORK, cwd=shop)
    git(shop, "switch", "main")
    commit(shop, "other.py")
    git(shop, "switch", "keys")
    git(shop, "merge", "main")
    assert open_threads(world, shop) == [WORK]

    commit(shop, "a.py")
    git(shop, "switch", "main")
    git(shop, "merge", "--ff-only", "keys")
    assert open_threads(world, shop) == []


@pytest.mark.parametrize("way", WAYS_TO_MERGE)
def test_a_branch_is_committed_to_merged_and_deleted_unseen(world, shop, way):
    git(shop, "switch", "-c", "keys")
    world.engram("threads", "add", WORK, cwd=shop)
    commit(shop, "a.py")
    commit(shop, "b.py")
    git(shop, "switch", "main")
    for arguments in WAYS_TO_MERGE[way]:
        git(shop, *arguments)
    git(shop, "branch", "-D", "keys")
    assert open_threads(world, shop) == []


@pytest.mark.parametrize("has_work", [True, False])
def test_a_branch_that_is_deleted_unmerged_keeps_its_thread(world, shop, has_work):
    git(shop, "switch", "-c", "keys")
    world.engram("threads", "add", WORK, cwd=shop)
    git(shop, "switch", "main")
    commit(shop, "other.py")
    git(shop, "switch", "keys")
    git(shop, "merge", "main")
    if has_work:
        commit(shop, "a.py")
    git(shop, "switch", "main")
    git(shop, "branch", "-D", "keys")
    assert open_threads(world, shop) == [WORK]


def test_the_same_text_on_two_branches_is_two_threads(world, shop):
    for branch in ("one", "two"):
        git(shop, "switch", "-c", branch, "main")
        commit(shop, branch)
        world.engram("threads", "add", WORK, cwd=shop)
    git(shop, "switch", "main")
    git(shop, "merge", "one")
    assert [thread["branch"] for thread in world.json("threads", cwd=shop)] == ["two"]


def test_a_digest_only_keeps_another_branchs_thread_alive(db, world, shop):
    git(shop, "switch", "-c", "keys")
    added = world.json("threads", "add", WORK, cwd=shop)
    git(shop, "switch", "main")
    digest(db, world.transcript(shop, age=-DAY).user("Go"), reply(open=[WORK]))
    (thread,) = world.json("threads", cwd=shop)
    assert (thread["id"], thread["branch"]) == (added["id"], "keys")


@pytest.mark.parametrize("repeated", [WORK, "Rotate the old signing keys"])
def test_only_a_later_session_opens_what_the_user_closed(db, world, shop, repeated):
    transcript = world.transcript(shop, age=600).user("Move auth")
    digest(db, transcript, reply(open=[WORK]))
    world.engram("threads", "close", world.json("threads", cwd=shop)[0]["id"])
    transcript.later(700)
    digest(db, transcript.user("Fix the typo"), reply(open=[repeated]))
    assert open_threads(world, shop) == []
    leave_open(db, world, shop, age=-60)
    assert open_threads(world, shop) == [WORK]


def test_the_same_thread_from_two_devices_becomes_one(home):
    laptop = Machine(home, "laptop")
    desktop = Machine(home, "desktop")
    joined(home / "target", laptop, desktop)
    first = laptop("threads", "add", WORK)
    desktop("threads", "add", WORK)
    laptop("export", home / "export.jsonl")
    other = Machine(home, "other")
    other("threads", "add", WORK)
    other("import", home / "export.jsonl")
    sync_all(laptop, desktop)
    for machine in (laptop, desktop, other):
        assert [thread["id"] for thread in machine("threads")] == [first["id"]]
        assert machine("brief")["context"].count(WORK) == 1
