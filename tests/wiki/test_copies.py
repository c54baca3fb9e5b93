"""A sync client's copy or old version of a page is no edit, and is named if it holds erased text."""

import re
import shutil

import pytest

from engram_core.app.wiki import refresh_wiki
from engram_core.store import memories
from tests.support import history
from tests.support.inprocess import core_of, learn

PAIR = "projects/shop/co-edits/routes.py + client.ts.md"
DECISIONS = "projects/shop/Decisions.md"
COPIES = [
    "projects/shop/Decisions (Ana's conflicted copy 2026-03-01).md",
    "projects/shop/Decisions.sync-conflict-20260301-101500-ABCDEFG.md",
    "projects/shop/Decisions 2.md",
    "projects/shop/Decisions-LAPTOP-7.md",
    "projects/shop/Decisions (1).md",
    ".stversions/projects/shop/Decisions~20260301-101500.md",
    ".trash/Decisions.md",
]
TUESDAYS = "Deploys are on Tuesdays"
FRIDAYS = "Deploys are on Fridays"


@pytest.fixture(autouse=True)
def memory_id(db, world, shop):
    learn(db, *history.generate(world.home / "history", shop, 20))
    added = world.json("add", TUESDAYS, cwd=shop)
    refresh_wiki(core_of(db))
    return added["id"]


def texts(db):
    return [memory.text for memory in memories.visible(db, None)]


def leave(wiki, name, text):
    (wiki / name).parent.mkdir(parents=True, exist_ok=True)
    (wiki / name).write_text(text)


def as_released(page):
    """Returns the page as 0.6.1 wrote it."""
    return re.sub(r" · version [^>]*-->", " -->", page)


@pytest.fixture(params=[str, as_released])
def old_version(request, db, world, wiki, shop, memory_id):
    page = request.param((wiki / DECISIONS).read_text())
    world.engram("edit", memory_id, "--text", FRIDAYS, cwd=shop)
    refresh_wiki(core_of(db))
    return page


def test_an_old_version_that_is_put_back_is_written_again(db, wiki, old_version):
    current = (wiki / DECISIONS).read_text()
    leave(wiki, DECISIONS, old_version)
    assert refresh_wiki(core_of(db)) == []
    assert texts(db) == [FRIDAYS]
    assert (wiki / DECISIONS).read_text() == current


def test_new_words_on_an_old_version_count_once(db, world, wiki, shop, memory_id, old_version):
    edited = old_version.replace(TUESDAYS, "Deploy with --token Zq8vLm2xT9wK")
    leave(wiki, DECISIONS, edited)
    refresh_wiki(core_of(db))
    assert texts(db) == ["Deploy with --token [redacted]"]
    world.engram("edit", memory_id, "--text", "Never deploy", cwd=shop)
    refresh_wiki(core_of(db))
    leave(wiki, DECISIONS, edited)
    assert refresh_wiki(core_of(db)) == []


def test_the_user_can_type_an_earlier_wording_again(db, wiki, old_version):
    wiki.replace(DECISIONS, FRIDAYS, TUESDAYS)
    refresh_wiki(core_of(db))
    assert texts(db) == [TUESDAYS]


def test_an_old_version_under_any_name_does_not_take_a_missing_pages_place(db, wiki, old_version):
    for name in [*COPIES, "Archive/Whatever.md"]:
        leave(wiki, name, old_version)
    (wiki / DECISIONS).unlink()
    assert refresh_wiki(core_of(db)) == []
    assert FRIDAYS in (wiki / DECISIONS).read_text()
    assert (wiki / "Archive/Whatever.md").read_text() == old_version


def test_nor_does_a_conflicting_copy_of_the_current_version(db, wiki):
    for name in COPIES:
        leave(wiki, name, (wiki / DECISIONS).read_text().replace(TUESDAYS, FRIDAYS))
    shutil.copy2(wiki / DECISIONS, wiki / "projects/shop/Decisions (2).md")
    (wiki / DECISIONS).unlink()
    assert refresh_wiki(core_of(db)) == []
    assert TUESDAYS in (wiki / DECISIONS).read_text()


@pytest.mark.parametrize("name", ["projects/shop/Decisions 3.md", "Mine.md"])
def test_a_rename_is_followed_among_copies(db, world, wiki, shop, name):
    shutil.copy2(wiki / DECISIONS, wiki / "A backup.md")
    (wiki / DECISIONS).rename(wiki / name)
    world.engram("add", FRIDAYS, cwd=shop)
    refresh_wiki(core_of(db))
    assert FRIDAYS in (wiki / name).read_text()
    assert not (wiki / DECISIONS).exists()


def test_a_move_with_an_edit_counts(db, wiki, old_version):
    leave(wiki, "A backup.md", old_version)
    leave(wiki, "Mine.md", (wiki / DECISIONS).read_text().replace(FRIDAYS, "Never deploy"))
    (wiki / DECISIONS).unlink()
    refresh_wiki(core_of(db))
    assert texts(db) == ["Never deploy"]


def test_an_old_version_neither_dismisses_nor_restores(db, wiki):
    versions = []
    for old, new in [("active", "dismissed"), ("dismissed", "active"), ("active", "dismissed")]:
        versions.append((wiki / PAIR).read_text())
        wiki.replace(PAIR, f"status: {old}", f"status: {new}")
        saved = (wiki / PAIR).read_text()
        assert len(refresh_wiki(core_of(db))) == 1
        versions += [saved, as_released(saved)]
        for version in versions:
            leave(wiki, PAIR, version)
            assert refresh_wiki(core_of(db)) == []
            assert wiki.properties(PAIR)["status"] == new


def test_a_dismissal_in_an_editor_that_has_not_reloaded_counts(db, world, wiki, shop):
    in_the_editor = (wiki / PAIR).read_text()
    learn(db, world.transcript(shop).user("Again").edit(history.PAIR[0]).edit(history.PAIR[1]))
    refresh_wiki(core_of(db))
    leave(wiki, PAIR, in_the_editor.replace("status: active", "status: dismissed"))
    assert len(refresh_wiki(core_of(db))) == 1


def test_an_old_version_does_not_bring_back_what_was_forgotten(db, world, wiki, memory_id, old_version):
    world.engram("forget", memory_id)
    leave(wiki, DECISIONS, old_version)
    refresh_wiki(core_of(db))
    assert texts(db) == []
    assert "Deploys" not in wiki.text()


def test_forget_names_each_copy_that_holds_the_memory(world, wiki, shop, memory_id, old_version):
    names = [*COPIES, "Decisions.md.bak"]
    for name in names:
        leave(wiki, name, old_version)
    other = world.json("add", "The cache is in SQLite", cwd=shop)["id"]
    assert "Decisions" not in world.run("forget", other).stderr
    warnings = world.run("forget", memory_id).stderr
    assert [name for name in names if name not in warnings] == []


def test_forget_looks_in_the_trash_of_the_vault_around_the_wiki(world, shop, memory_id):
    vault = world.home / "vault"
    world.engram("config", "set", "wiki_dir", vault / "Engram")
    world.engram("patterns", cwd=shop)
    leave(vault, ".trash/Decisions.md", (vault / "Engram" / DECISIONS).read_text())
    assert ".trash/Decisions.md" in world.run("forget", memory_id).stderr


def test_forget_names_a_copy_that_holds_a_handoff(world, wiki, shop):
    world.remembered(shop)
    world.engram("patterns", cwd=shop)
    shutil.copy(wiki / "projects/shop/Handoffs.md", wiki / "projects/shop/Handoffs 2.md")
    (handoff,) = world.json("handoffs", cwd=shop)
    assert "Handoffs 2.md" in world.run("forget", handoff["id"]).stderr


@pytest.mark.parametrize("command", [["exclude"], ["uninstall", "--purge"]])
def test_excluding_and_purging_name_the_copies(world, wiki, shop, command):
    for name in COPIES:
        leave(wiki, name, (wiki / DECISIONS).read_text())
    run = world.run(*command, cwd=shop)
    assert [name for name in COPIES if name not in run.stdout + run.stderr] == []
