"""A pin passes to whatever replaces the pinned memory, whichever way that comes."""

import pytest

from tests.support.front_ends import Mcp
from tests.support.inprocess import digest

SAID = "From now on use poetry"


@pytest.fixture
def pinned(world, shop):
    arguments = ("add", "Uses uv", "--kind", "preference", "--topic", "packaging", "--pin")
    return world.json(*arguments, cwd=shop)["id"]


def active(world, shop):
    return [(memory["text"], memory["pinned"]) for memory in world.json("list", cwd=shop)]


def digest_with(db, world, shop, **memory):
    transcript = world.transcript(shop, age=-60).user(SAID).assistant("Done.")
    proposal = {"scope": "project", "topic": "packaging", "text": "Uses poetry", "quote": SAID, **memory}
    digest(db, transcript, {**world.model.digest, "memories": [proposal]})


def test_a_digests_preference_on_its_topic_takes_the_pin(db, world, shop, pinned):
    digest_with(db, world, shop, kind="preference")
    assert active(world, shop) == [("Uses poetry", True)]
    assert "pin then passes" in " ".join(world.engram("pin", "--help").split())


def test_a_digests_fact_replaces_nothing_pinned(db, world, shop, pinned):
    digest_with(db, world, shop, kind="fact", supersedes=[pinned])
    assert active(world, shop) == [("Uses uv", True), ("Uses poetry", False)]


@pytest.mark.parametrize("command", ["add", "supersede"])
def test_a_successor_by_hand_takes_the_pin_and_undo_gives_it_back(world, shop, pinned, command):
    if command == "add":
        world.engram("add", "Uses poetry", "--kind", "preference", "--topic", "Packaging", cwd=shop)
    else:
        world.engram("supersede", pinned, "Uses poetry")
    assert active(world, shop) == [("Uses poetry", True)]
    world.engram("undo")
    assert active(world, shop) == [("Uses uv", True)]


def test_an_agent_that_repeats_a_pinned_memory_changes_nothing(world, shop):
    before = world.json("add", "The zeppelin is moored", "--pin", cwd=shop)
    assert Mcp(world, shop).add("The zeppelin is moored", tags=["mine"], files=["a.py"]) == before["id"]
    (after,) = world.json("list", cwd=shop)
    assert after.items() <= before.items()
