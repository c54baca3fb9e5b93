"""A memory that the user saved directly gets its kind, topic and cues from the next digest."""

import pytest

from tests.support.inprocess import digest, prompt_for, remember
from tests.support.model import preference, reply

SAVED = "We moved from npm to pnpm"
FILED = preference(SAVED, SAVED, "js-package-manager", cues=["command:npm install"])


def test_a_saved_rule_replaces_the_one_that_it_contradicts(db, world, shop):
    remember(db, "Uses npm", shop, "preference", days_old=9, topic="js-package-manager")
    saved = world.json("add", "--kind", "auto", SAVED, cwd=shop)
    transcript = world.transcript(shop).user("Fix the login")
    assert "not yet filed" in prompt_for(db, transcript).request.prompt

    digest(db, transcript, reply(FILED))
    (memory,) = world.json("list", cwd=shop)
    assert (memory["id"], memory["text"], memory["scope"]) == (saved["id"], SAVED, "project")
    assert (memory["kind"], memory["topic"]) == ("preference", "js-package-manager")
    assert memory["cues"] == ["command:npm install"]
    assert "not yet filed" not in prompt_for(db, transcript.user("Go on")).request.prompt


def test_the_users_own_words_and_cues_stay(db, world, shop):
    world.engram("add", "--kind", "auto", "--cue", "file:package.json", SAVED, cwd=shop)
    digest(db, world.transcript(shop).user("Go"), reply(FILED | {"text": "Uses pnpm"}))
    (memory,) = world.json("list", cwd=shop)
    assert (memory["text"], memory["kind"], memory["cues"]) == (SAVED, "preference", ["file:package.json"])


def test_a_kind_that_the_user_chose_is_not_filed_again(db, world, shop):
    world.engram("add", "--kind", "decision", SAVED, cwd=shop)
    digest(db, world.transcript(shop).user("Go"), reply(FILED))
    assert [memory["kind"] for memory in world.json("list", cwd=shop)] == ["decision"]


def test_the_digest_sees_the_old_memory_that_bears_on_its_stretch(db, world, shop):
    remember(db, "Invoices are rendered with WeasyPrint", shop, days_old=400)
    for n in range(300):
        remember(db, f"The service number {n} is in a bucket that the team owns", shop)
    transcript = world.transcript(shop).user("The team wants the invoice rendering moved to Typst")
    assert "WeasyPrint" in prompt_for(db, transcript).request.prompt


@pytest.mark.parametrize(
    ("typed", "text", "scope"),
    [
        ("--global Use uv", "Use uv", "global"),
        ("Everywhere: use uv", "use uv", "global"),
        ("Use uv in all my projects.", "Use uv in all my projects.", "global"),
        ("For every repo, use uv", "For every repo, use uv", "global"),
        ("Use uv here, not in all projects", "Use uv here, not in all projects", "project"),
        ("Global state is banned", "Global state is banned", "project"),
        ("Never pass --global to npm", "Never pass --global to npm", "project"),
    ],
)
def test_the_words_can_say_that_it_is_for_all_projects(world, shop, typed, text, scope):
    saved = world.json("add", "--kind", "auto", "--auto-scope", "-", stdin=typed, cwd=shop)
    assert (saved["text"], saved["scope"]) == (text, scope)


@pytest.mark.parametrize(
    ("typed", "kind", "scope"),
    [
        ("in all my projects, use uv", "preference", "global"),
        ("In all my projects use uv", "preference", "global"),
        ("globally, answer in Spanish", "preference", "global"),
        ("From now on, in this repo, never squash", "preference", "project"),
        ("For every repo, the remote is GitLab", "fact", "global"),
        ("Here the port is 8080", "fact", "project"),
    ],
)
def test_a_rule_may_first_say_where_it_holds(world, shop, typed, kind, scope):
    saved = world.json("add", "--kind", "auto", "--auto-scope", "-", stdin=typed, cwd=shop)
    assert (saved["kind"], saved["scope"]) == (kind, scope)


def test_what_to_forget_is_found_by_its_subject(world, shop):
    for text in ("Use tabs", "Always use uv"):
        world.engram("add", text, cwd=shop)

    def found(words):
        return sorted(match["text"] for match in world.json("forget", "--find", words, cwd=shop))

    assert found("that I always use tabs") == ["Use tabs"]
    assert found("that I use yarn") == []
    assert found("use") == ["Always use uv", "Use tabs"]


def test_finding_what_to_forget_erases_nothing(world, shop):
    world.engram("add", "The cache is in Redis", cwd=shop)
    world.engram("add", "The queue is in SQS", cwd=shop)
    world.engram("threads", "add", "Upgrade Redis", cwd=shop)
    matches = world.json("forget", "--find", "redis", cwd=shop)
    assert [(match["kind"], match["text"]) for match in matches] == [
        ("fact", "The cache is in Redis"),
        ("thread", "Upgrade Redis"),
    ]
    assert len(world.json("list", cwd=shop)) == 2
