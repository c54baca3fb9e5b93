"""`stats --by`, and how searches and deliveries are counted."""

import sqlite3
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from engram_core import paths
from engram_core.app.upkeep import keep_up
from engram_core.store import deliveries
from tests.support.inprocess import core_of, digest, read, search
from tests.support.model import preference, reply
from tests.support.transcript import Transcript


def rows(world, by, **where):
    return {row.pop("name"): row for row in world.json("stats", "--by", by, **where)}


def test_by_project_agent_week_and_tool(db, world, home, shop):
    worked = (
        Transcript(home / "history", shop).user("move auth to JWT").edit("auth.py").run("pytest", "1 failed")
    )
    digest(db, worked, reply(preference("Uses JWT", "auth to JWT", scope="project")))
    old = Transcript(home / "history", world.repo("blog"), age=14 * 86400).user("fix the feed").run("make")
    read(db, old.path)
    deliveries.record(db, worked.id, ["a", "b"], deliveries.BRIEF, time.time())
    world.json("search", "jwt", cwd=shop)
    world.engram("search", "jwt", cwd=shop)

    one = {"sessions": 1, "prompts": 1}
    assert rows(world, "project") == {
        "shop": {**one, "digested": 1, "thin": 0, "memories": 1, "searches": 2, "deliveries": 2},
        "blog": {**one, "digested": 0, "thin": 1, "memories": 0, "searches": 0, "deliveries": 0},
    }
    by_agent = rows(world, "agent", cwd=shop)
    assert (by_agent["claude-code"]["deliveries"], by_agent["user"]["searches"]) == (2, 2)
    monday = date.today() - timedelta(days=date.today().weekday())
    weeks = [row["name"] for row in world.json("stats", "--by", "week", "--all-projects")]
    assert weeks == [str(monday), str(monday - timedelta(weeks=2))]
    assert rows(world, "tool", cwd=shop)["Bash"] == {"sessions": 1, "calls": 1, "failed": 1, "no_result": 0}
    assert "digest --backfill" in world.run("stats", "--by", "project").stderr


def test_counts_outlast_pruning_and_follow_a_merge(db, world, home, shop):
    blog = world.repo("blog")
    read(db, Transcript(home / "history", shop).user("fix the cart").path)
    session = read(db, Transcript(home / "history", blog).user("fix the feed").path)
    deliveries.record(db, session.id, ["a"], deliveries.BRIEF, time.time() - 40 * 86400)
    world.json("search", "feed", cwd=blog)
    keep_up(core_of(db))
    keep_up(core_of(db))
    assert not deliveries.to_session(db, session.id)

    world.engram("projects", "merge", "blog", "shop")
    (merged,) = rows(world, "project").values()
    assert (merged["searches"], merged["deliveries"]) == (1, 1)


def test_counting_keeps_no_query_and_never_holds_a_search_up(db, world, shop):
    world.engram("add", "Carts expire", cwd=shop)
    world.json("search", "cart", cwd=shop)
    counted = Path(db.folder.file(paths.SEARCHES))
    with closing(sqlite3.connect(db.folder.file(paths.DATABASE))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert world.json("search", "cart", "zeppelin", cwd=shop)
    assert rows(world, "project")["shop"]["searches"] == 2
    assert not [
        file for file in counted.parent.rglob("*") if file.is_file() and b"zeppelin" in file.read_bytes()
    ]

    counted.unlink()
    counted.mkdir()  # which not even root can write to
    assert world.json("search", "cart", cwd=shop)


def test_what_is_not_counted(db, world, shop):
    search(db, "car", is_being_typed=True)
    world.engram("exclude", cwd=shop)
    world.json("search", "cart", cwd=shop)
    assert rows(world, "agent") == {}
    assert not Path(db.folder.file(paths.SEARCHES)).exists()
