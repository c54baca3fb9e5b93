"""Unfinished work outlives its session, until it is done, closed, merged or stale."""

import pytest

from tests.support.inprocess import brief, digest, prompt_for
from tests.support.model import reply
from tests.support.world import git

DAY = 86400
WORK = "Rotate the signing keys"


def open_threads(world, shop, *flags):
    return [thread["text"] for thread in world.json("threads", *flags, cwd=shop)]


def leave_open(db, world, shop, age=DAY):
    digest(db, world.transcript(shop, age=age).user("Move auth"), reply(open=[WORK]))
    return world.json("threads", "--all", cwd=shop)[0]["id"]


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
