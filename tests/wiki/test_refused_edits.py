"""A refused edit changes no memory, stays on its page, and is reported until it is corrected."""

import pytest

from engram_core import limits
from engram_core.app.wiki import refresh_wiki
from engram_core.store import memories, pages
from tests.support.inprocess import core_of, learn, remember

GLOBAL = "Global memories.md"
DECISIONS = "projects/shop/Decisions.md"
END = "<!-- engram:end -->"
TOO_LONG = "A *long* story. " * 13_500 + "The end."
LIMIT = f"{limits.MEMORY:,}"


@pytest.fixture(autouse=True)
def a_project(db, world):
    """There is no wiki until some project has a session."""
    learn(db, world.transcript(world.repo("blog")).user("Work").edit("post.md"))


@pytest.fixture
def uv(db, world):
    return remember(db, "Uses uv")


@pytest.fixture
def tabs(db, world):
    return remember(db, "Indents with tabs")


@pytest.fixture
def refused(db, wiki, uv, tabs):
    """Types far too much on the line of the memory `uv`."""
    refresh_wiki(core_of(db))
    wiki.replace(GLOBAL, "Uses uv", TOO_LONG)
    assert refresh_wiki(core_of(db)) == []


def text_of(db, memory_id):
    return memories.get(db, memory_id).text


def has_typed_line(wiki, memory_id):
    page = (wiki / GLOBAL).read_text()
    return f"\n- {TOO_LONG} ^m-{memory_id}\n" in page and page.count(TOO_LONG) == 1


def problems(db, wiki):
    return pages.problems(db, str(wiki.root))


def test_it_is_reported_until_it_is_shortened(db, world, wiki, uv, refused):
    for command in (["patterns"], ["patterns", "--rebuild"], ["status"], ["doctor"]):
        run = world.run(*command)
        output = " ".join((run.stdout + run.stderr).split())
        assert GLOBAL in output
        assert uv in output
        assert LIMIT in output
        assert text_of(db, uv) == "Uses uv"
        assert has_typed_line(wiki, uv)

    wiki.replace(GLOBAL, TOO_LONG, "A short story")
    assert world.run("patterns").stderr == ""
    assert text_of(db, uv) == "A short story"
    assert world.json("status")["problems"] == []


def test_the_pages_other_edits_apply(db, wiki, uv, tabs):
    refresh_wiki(core_of(db))
    wiki.replace(GLOBAL, "Uses uv", TOO_LONG)
    wiki.replace(GLOBAL, "Indents with tabs", "Indents with spaces")
    assert refresh_wiki(core_of(db)) == [f"changed memory {tabs}"]

    wiki.replace(GLOBAL, "Indents with spaces", "Indents with two spaces")
    assert refresh_wiki(core_of(db)) == [f"changed memory {tabs}"]
    assert text_of(db, tabs) == "Indents with two spaces"
    assert has_typed_line(wiki, uv)
    assert len(problems(db, wiki)) == 1


def test_two_on_one_page_are_both_named(db, wiki, uv, tabs, refused):
    wiki.replace(GLOBAL, "Indents with tabs", "x" * (limits.MEMORY + 1))
    refresh_wiki(core_of(db), everything=True)
    (problem,) = problems(db, wiki)
    assert uv in problem
    assert tabs in problem


def test_text_that_an_editor_has_wrapped_stays_as_it_was_typed(db, wiki, uv):
    refresh_wiki(core_of(db))
    wrapped = TOO_LONG.replace(". ", ".\n  ")
    wiki.replace(GLOBAL, "Uses uv", wrapped)
    remember(db, "Deploys on Fridays")
    refresh_wiki(core_of(db), everything=True)
    assert "Deploys on Fridays" in wiki.text()
    assert f"- {wrapped} ^m-{uv}\n" in wiki.text()


def test_forgetting_another_memory_reaches_the_page(db, world, wiki, uv, tabs, refused):
    world.engram("forget", tabs)
    assert "Indents with tabs" not in wiki.text()
    assert has_typed_line(wiki, uv)
    assert len(problems(db, wiki)) == 1


def test_forgetting_the_memory_itself_takes_the_edit_with_it(db, world, wiki, uv, refused):
    world.engram("forget", uv)
    assert "story" not in wiki.text()
    assert problems(db, wiki) == []


def test_taking_the_edit_back_does_not_undo_a_change_made_meanwhile(db, world, wiki, uv, refused):
    world.engram("edit", uv, "--text", "Uses poetry")
    refresh_wiki(core_of(db), everything=True)
    assert has_typed_line(wiki, uv)

    wiki.replace(GLOBAL, TOO_LONG, "Uses uv")
    assert refresh_wiki(core_of(db)) == []
    assert f"- Uses poetry ^m-{uv}" in wiki.text()
    assert problems(db, wiki) == []


def test_the_text_becomes_the_users_own_when_its_memory_leaves_the_page(db, world, wiki, shop):
    memory_id = remember(db, "Tokens live in Postgres", shop)
    world.worked(shop)
    wiki.replace(DECISIONS, "Tokens live in Postgres", TOO_LONG)
    refresh_wiki(core_of(db))
    world.engram("exclude", shop)
    assert (wiki / DECISIONS).read_text().endswith(f"{END}\n\n- {TOO_LONG}\n")
    assert text_of(db, memory_id) == "Tokens live in Postgres"
    assert problems(db, wiki) == []


def test_a_purge_keeps_the_page(db, world, wiki, uv, refused):
    remember(db, "Deploys on Fridays")
    refresh_wiki(core_of(db), everything=True)
    db.close()
    world.engram("uninstall", "--purge")
    assert has_typed_line(wiki, uv)


@pytest.mark.parametrize("shortened_in", ["the wiki", "a command"])
def test_a_memory_that_is_stored_past_the_limit_is_shown_and_can_be_shortened(
    db, world, wiki, uv, shortened_in
):
    db.execute("UPDATE memories SET text = ? WHERE id = ?", (TOO_LONG, uv))  # as 0.6.1 could store it
    refresh_wiki(core_of(db), everything=True)
    (line,) = [line for line in (wiki / GLOBAL).read_text().splitlines() if "story" in line]
    assert line.endswith(f"(in full: `engram show {uv}`)")
    assert problems(db, wiki) == []

    if shortened_in == "the wiki":
        wiki.replace(GLOBAL, line, f"- A short story ^m-{uv}")
    else:
        world.engram("edit", uv, "--text", "A short story")
    refresh_wiki(core_of(db))
    assert text_of(db, uv) == "A short story"
    assert f"- A short story ^m-{uv}" in wiki.text()
    assert problems(db, wiki) == []


def test_an_emptied_line_is_no_edit_and_no_problem(db, wiki, uv):
    refresh_wiki(core_of(db))
    wiki.replace(GLOBAL, "Uses uv", "")
    assert refresh_wiki(core_of(db), everything=True) == []
    assert f"- Uses uv ^m-{uv}" in wiki.text()
    assert problems(db, wiki) == []


def test_an_edit_is_stored_as_one_line_without_its_private_part(db, wiki, uv):
    refresh_wiki(core_of(db))
    wiki.replace(GLOBAL, "Uses uv", "Uses <private>my own build of</private> poetry")
    refresh_wiki(core_of(db))
    assert text_of(db, uv) == "Uses poetry"
