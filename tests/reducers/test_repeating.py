"""How a captured memory lives among the others: replaced, pinned, edited, forgotten, synced and told."""

import asyncio

import pytest

from engram_core.api import Engram, Invalid, TooLarge
from tests.mcp.test_server import call, id_in, over_stdio
from tests.support.checkouts import captured, commit, write
from tests.support.machines import Machine, joined, sync_all
from tests.support.old_machine import UpdatableMachine
from tests.support.world import git


def active(folder):
    with Engram.open() as engram:
        return {memory.id for memory in engram.list(project=folder)}


def with_task(folder, name):
    write(folder, {"Makefile": f"{name}:\n"})
    return folder


def test_a_repeat_replaces_and_an_unchanged_one_adds_nothing(world, shop):
    first = world.json("capture", "scan", cwd=with_task(shop, "test"))
    changes = world.sql("SELECT count(*) FROM changes")
    again = world.json("capture", "scan", cwd=shop)
    assert (again["id"], again["duplicate"]) == (first["id"], True)
    assert world.sql("SELECT count(*) FROM changes") == changes

    with_task(shop, "lint")
    printed = world.engram("capture", "--project", shop, "scan")
    assert "`make lint`" in printed and f"It replaces {first['id']}." in printed
    assert len(active(shop)) == 1
    world.engram("undo")
    assert active(shop) == {first["id"]}


def test_each_branch_and_each_range_has_its_own_diff(shop):
    kept = set()
    for branch in ("cart", "search"):
        git(shop, "checkout", "-b", branch, "main")
        for n in range(2):
            write(shop, {f"{branch}{n}.py": "x = 1\n"})
            uncommitted = captured(shop, "diff")
            commit(shop, f"Step {n}")
            committed = captured(shop, "diff", "main..HEAD")
        kept |= {uncommitted.id, committed.id}
    assert active(shop) == kept and len(kept) == 4


def test_a_pin_passes_on_and_an_edit_stays(world, shop):
    world.engram("pin", captured(with_task(shop, "test"), "scan").id)
    second = captured(with_task(shop, "lint"), "scan")
    assert second.pinned and active(shop) == {second.id}

    world.engram("edit", second.id, "--text", "Lint needs Docker")
    assert captured(shop, "scan").text == "Lint needs Docker"
    third = world.json("capture", "scan", cwd=with_task(shop, "check"))
    assert (third["replaced"], third["kept"]) == ([], [second.id])
    assert active(shop) == {second.id, third["id"]}


def test_an_agent_replaces_its_like_but_no_pin_and_brings_back_nothing_forgotten(world, shop):
    async def use():
        async with over_stdio(shop) as client:

            async def scan(task):
                with_task(shop, task)
                return id_in(await call(client, "capture", reducer="scan"))

            captured(with_task(shop, "test"), "scan")
            second = await scan("lint")
            assert active(shop) == {second} and await scan("lint") == second
            assert world.json("show", second)["history"][0]["author"] == "test-agent"

            world.engram("pin", second)
            third = await scan("check")
            assert active(shop) == {second, third}
            world.engram("forget", third)
            assert "forgotten" in await call(client, "capture", fails=True, reducer="scan")
            assert "`make check`" in captured(shop, "scan").text

            told = await call(
                client, "capture", reducer="content", text="Post", outcome="Out", next=["Share"]
            )
            assert "> Post.\n> Outcome: Out.\n> Next: Share." in told
            assert "not a range" in await call(
                client, "capture", fails=True, reducer="diff", text="--output=x"
            )
            assert "only content" in await call(client, "capture", fails=True, reducer="scan", outcome="x")
            assert "one of diff, scan" in await call(client, "capture", fails=True, reducer="nope")

    asyncio.run(use())


def test_forgotten_words_do_not_return_with_a_commit_unless_the_user_types_them(world, shop):
    words = "The zeppelin contract goes to Initech in March"
    commit(shop, words, {"a.py": "x = 1\n"})
    world.engram("forget", world.json("add", words, cwd=shop)["id"])
    assert "[forgotten]" in captured(shop, "diff", "HEAD^!").text
    assert "zeppelin" not in world.on_disk()
    assert words in captured(shop, "content", words).text


def test_content_leads_with_its_outcome_and_is_replaced_by_its_title(world, shop):
    text = "# Queue research\r\nSQS is cheap. <private>Initech\npays</private>\npassword=hunter2hunter2\n"
    flags = ["--outcome", "Use SQS", "--next", "Price it.", "--next", "Ask ops"]
    first = world.json("capture", "content", "-", *flags, cwd=shop, stdin=text)
    assert first["text"].startswith(
        "Queue research.\nOutcome: Use SQS.\nNext: Price it; Ask ops.\nSQS is cheap."
    )
    assert "hunter2" not in world.on_disk() and "Initech" not in world.on_disk()

    second = captured(shop, "content", "queue Research", outcome="Use Redis", next_steps="Try it")
    rule = captured(shop, "content", "Always use tabs")
    assert active(shop) == {second.id, rule.id} and rule.kind == "discovery"
    with pytest.raises(Invalid, match="no title"):
        captured(shop, "content", " <private>x</private>", outcome="Done")
    with pytest.raises(TooLarge, match="10,000"):
        captured(shop, "content", "x" * 10_001)


@pytest.mark.parametrize(
    "post",
    [
        "---\ndate: 2026-03-01\ntitle: '{}'\n---\n\nNotes",
        "\ufeff---\r\ntitle: {}\r\n---\r\nNotes",
        "---\ntitle: >-\n  {}\n---\nNotes",
        '+++\ntitle = "{}"\n+++\nNotes',
        "---\ndraft: true\n---\n\n# {}\nNotes",
        "<!-- Licence:\nCC BY -->\n![](banner.png)\n\n{}\n=====\nNotes",
    ],
)
def test_posts_that_begin_alike_do_not_replace_each_other(shop, post):
    first, second = (captured(shop, "content", post.format(title)) for title in ("Queues", "#2: Caches"))
    assert (first.text, second.text) == ("Queues.\nNotes", "#2: Caches.\nNotes")
    assert active(shop) == {first.id, second.id}


def test_a_diff_from_head_is_that_of_the_uncommitted_changes(shop):
    commit(shop, "Start", {"a.py": "x = 1\n"})
    assert captured(with_task(shop, "test"), "diff").id == captured(shop, "diff", "HEAD").id


def test_the_brief_tells_a_scan_and_content_but_a_diff_only_if_it_is_pinned(world, shop):
    captured(with_task(shop, "test"), "scan")
    captured(shop, "content", "Queue research", outcome="Use SQS")
    diff = captured(shop, "diff")
    context = world.session(shop).told.context
    assert "Checks: `make test`" in context and "Outcome: Use SQS (from capture:content)" in context
    assert "Diff of" not in context
    world.engram("pin", diff.id)
    assert "pinned: Diff of" in world.session(shop).told.context


@pytest.mark.parametrize("arguments", [["diff"], ["scan"], ["content", "Post"]])
def test_nothing_is_captured_while_off_or_excluded(world, shop, arguments):
    with_task(shop, "test")
    assert "is off" in world.refusal("capture", *arguments, cwd=shop, ENGRAM_OFF=1)
    world.engram("exclude", shop)
    assert "is excluded" in world.refusal("capture", *arguments, cwd=shop)
    assert world.sql("SELECT count(*) FROM memories") == [(0,)]


def test_an_imported_capture_is_still_replaced(home):
    laptop, desktop = Machine(home, "laptop"), Machine(home, "desktop")
    with_task(laptop.shop, "test")
    first = laptop("capture", "scan")
    laptop("export", home / "all.jsonl")
    desktop("import", home / "all.jsonl")
    with_task(desktop.shop, "lint")
    assert desktop("capture", "scan")["replaced"] == [first["id"]]


def test_two_devices_scans_are_no_conflict_and_the_next_replaces_both(home):
    laptop, desktop = Machine(home, "laptop"), Machine(home, "desktop")
    joined(home / "Dropbox", laptop, desktop)
    with_task(laptop.shop, "test")
    with_task(desktop.shop, "lint")
    laptop("capture", "scan")
    theirs = desktop("capture", "scan")
    sync_all(laptop, desktop)
    assert laptop("conflicts") == []
    assert laptop("capture", "scan")["replaced"] == [theirs["id"]]
    sync_all(laptop, desktop)
    assert len(desktop.texts()) == 1


def test_the_last_release_gets_captures_by_sync(home):
    laptop, old = Machine(home, "laptop"), UpdatableMachine(home, "old")
    joined(home / "Dropbox", old, laptop)
    for task in ("test", "lint"):
        with_task(laptop.shop, task)
        scan = laptop("capture", "scan")
    diff = laptop("capture", "diff")
    sync_all(laptop, old)
    assert old.texts() == sorted([scan["text"], diff["text"]])
    assert old("show", scan["id"])["origin"] == "capture:scan"

    old.update()
    with_task(old.shop, "check")
    assert old("capture", "scan")["replaced"] == [scan["id"]]
