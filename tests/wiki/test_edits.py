"""The user's edits win."""

import json
import shutil
import signal
import subprocess

import pytest

from engram_core.app.wiki import refresh_wiki
from engram_core.store import memories, pages
from tests.support import history
from tests.support.history import DAY
from tests.support.inprocess import core_of, digest, learn
from tests.support.isolation import ROOT
from tests.support.model import preference, reply

PAIR = "projects/shop/co-edits/routes.py + client.ts.md"
GLOBAL = "Global memories.md"
UV = preference("Uses uv, not pip", "always use uv")


@pytest.fixture(autouse=True)
def built(db, world, shop):
    learn(db, *history.generate(world.home / "history", shop, 20))
    digest(db, world.transcript(shop, age=DAY).user("Always use uv"), reply(UV))
    refresh_wiki(core_of(db))


@pytest.fixture
def see_the_pair_again(db, world, shop):
    def see_again():
        one, other = history.PAIR
        return learn(db, world.transcript(shop).user("Again").edit(one).edit(other))

    return see_again


def texts(db):
    return [memory.text for memory in memories.visible(db, None)]


def test_crlf_a_key_and_paragraphs_survive_a_refresh_and_a_rebuild(world, wiki, see_the_pair_again):
    own_keys = "# my comment\nreviewed: yes\nzip: 012\n"
    wiki.replace(
        PAIR, "tags:\n- engram/pattern/co-edit\n", f"{own_keys}tags: [mine, engram/pattern/co-edit]\n"
    )
    wiki.replace(PAIR, "<!-- engram:begin", "Above it.\n\n<!-- engram:begin")
    wiki.replace(PAIR, "## Sessions", "Typed inside it,\nover two lines.\n\n```sh\nmake\n```\n\n## Sessions")
    edited = (wiki / PAIR).read_text() + "\nBelow it.\n\n---\n"
    (wiki / PAIR).write_bytes(edited.replace("\n", "\r\n").encode())
    see_the_pair_again()

    for flags in ([], ["--rebuild"]):
        world.engram("patterns", *flags)
        saved = (wiki / PAIR).read_bytes().decode()
        assert "\n" not in saved.replace("\r\n", "")
        text = saved.replace("\r\n", "\n")
        assert f"{own_keys}tags: [mine, engram/pattern/co-edit]\n---\nAbove it.\n\n<!-- engram:begin" in text
        assert text.endswith(
            "end -->\n\nTyped inside it,\nover two lines.\n\n```sh\nmake\n```\n\n\nBelow it.\n\n---\n"
        )
        assert text.count("engram: ") == 1
        assert wiki.properties(PAIR)["count"] == 5


SAVED_AS = {
    "clean": lambda text: text,
    "a byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "a blank first line": lambda text: "\n" + text,
    "Obsidian's properties": lambda text: text.replace("\n- engram", "\n  - engram").replace(
        "dismissed", '"dismissed"'
    ),
    "a status list": lambda text: text.replace("status: dismissed", "Status:\n  - Dismissed"),
    "other bullets": lambda text: text.replace("\n- [[", "\n* [[").replace("\n- Uses", "\n* Uses"),
    "wrapped lines": lambda text: text.replace("never pip", "never\n  pip").replace(
        ", far more", ",\nfar more"
    ),
}


@pytest.mark.parametrize("editor", SAVED_AS)
def test_a_page_as_editors_save_it_reads_like_a_clean_one(db, wiki, see_the_pair_again, editor):
    wiki.replace(PAIR, "status: active", "status: dismissed")
    wiki.replace(GLOBAL, "Uses uv, not pip", "Uses `uv`, never pip")
    reformat = SAVED_AS[editor]
    for page in (wiki / PAIR, wiki / GLOBAL):
        page.write_bytes(reformat(page.read_text()).encode())
    assert len(refresh_wiki(core_of(db))) == 2
    assert texts(db) == ["Uses `uv`, never pip"]
    assert [pattern.files for pattern in see_the_pair_again() if pattern.dismissed] == [history.PAIR]

    assert refresh_wiki(core_of(db), everything=True) == []
    assert wiki.properties(PAIR)["count"] == 5
    for name in (PAIR, GLOBAL):
        assert (wiki / name).read_text().rstrip().endswith("<!-- engram:end -->")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("count: 4", "count: [4").encode(), "front matter does not parse at line"),
        (lambda text: text.replace("count: 4", "due: 2026-13-45").encode(), "front matter does not parse"),
        (lambda text: text.replace("\n---\n", "\n").encode(), "no closing ---"),
        (lambda text: text.replace("<!-- engram:end -->", "").encode(), "engram:end line is gone"),
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: (text + "x" * 2**21).encode(), "over 2 MiB"),
    ],
)
def test_an_unreadable_page_is_left_and_reported_until_it_is_mended(
    world, wiki, shop, see_the_pair_again, damage, cause
):
    good = (wiki / PAIR).read_text()
    (wiki / PAIR).write_bytes(damage(good))
    see_the_pair_again()
    run = world.run("patterns", "--rebuild")
    assert run.returncode == 0
    assert PAIR in run.stderr
    assert cause in run.stderr
    assert cause in world.session(shop).told.banner
    world.settle()
    assert (wiki / PAIR).read_bytes() == damage(good)

    (wiki / PAIR).write_text(good)
    assert world.run("patterns").stderr == ""
    assert wiki.properties(PAIR)["count"] == 5


def test_the_worker_takes_up_a_reworded_memory_and_the_brief_follows(world, wiki, shop):
    wiki.replace(GLOBAL, "Uses uv, not pip", "Uses uv with --token Zq8vLm2xT9wK")
    world.session(shop)
    world.settle()
    assert "prefs: Uses uv with --token [redacted]\n" in world.session(shop).told.context
    world.settle()
    assert "Zq8vLm2xT9wK" not in wiki.text() + world.on_disk()


def test_a_reworded_memory_yields_only_to_something_new_that_the_user_says_later(db, world, wiki, shop):
    wiki.replace(GLOBAL, "Uses uv, not pip", "My own wording")
    refresh_wiki(core_of(db))
    retracts = [memories.visible(db, None)[0].id]
    poetry = preference("Uses poetry", "switch to poetry")
    digest(db, world.transcript(shop).user("Always use uv"), reply(UV))
    digest(db, world.transcript(shop, age=60).user("Switch to poetry"), reply(poetry, retracts=retracts))
    assert texts(db) == ["My own wording"]
    digest(db, world.transcript(shop).user("Switch to poetry"), reply(poetry))
    assert texts(db) == ["Uses poetry"]


@pytest.mark.parametrize(
    "loss", ["the line", "its text", "its text, to a private part", "the page", "the wiki"]
)
def test_something_missing_forgets_nothing(db, wiki, loss):
    page = (wiki / GLOBAL).read_text()
    line = next(line for line in page.splitlines() if "^m-" in line)
    if loss == "the line":
        wiki.replace(GLOBAL, line, "")
    elif loss == "its text":
        wiki.replace(GLOBAL, "Uses uv, not pip", "")
    elif loss == "its text, to a private part":
        wiki.replace(GLOBAL, "Uses uv, not pip", "<private>Uses conda</private>")
    elif loss == "the page":
        (wiki / GLOBAL).unlink()
    else:
        shutil.rmtree(wiki.root)
    assert refresh_wiki(core_of(db), everything=True) == []
    assert texts(db) == ["Uses uv, not pip"]
    assert (wiki / GLOBAL).read_text() == page
    assert pages.problems(db, str(wiki.root)) == []


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("not pip ^m-", "not pip\n- A thought of mine ^m-", "- A thought of mine"),
        ("- Uses uv, not pip ^m-ID", "- A changed copy ^m-ID\n- Uses uv, not pip ^m-ID", "- A changed copy"),
        ("use uv”", "use uv” (since the move)", " (since the move)"),
        ("use uv”", "use uv”\n    - From 2026-03-01 on, also in CI", "\n- From 2026-03-01 on, also in CI"),
    ],
)
def test_typing_beside_a_memory_leaves_it_and_keeps_the_typing(db, wiki, old, new, kept):
    (memory,) = memories.visible(db, None)
    wiki.replace(GLOBAL, old.replace("ID", memory.id), new.replace("ID", memory.id))
    assert refresh_wiki(core_of(db), everything=True) == []
    generated, own = (wiki / GLOBAL).read_text().split("<!-- engram:end -->")
    assert f"- Uses uv, not pip ^m-{memory.id}" in generated
    assert kept in own
    assert "uv" not in own


def test_edits_in_a_wiki_that_was_moved_count(db, world, wiki):
    wiki.replace(GLOBAL, "Uses uv, not pip", "Uses uv only")
    wiki.replace(PAIR, "## Sessions", "Typed inside.\n\n## Sessions")
    moved = wiki.root.rename(world.home / "vault")
    world.engram("config", "set", "wiki_dir", moved)
    world.engram("patterns")
    assert texts(db) == ["Uses uv only"]
    assert (moved / PAIR).read_text().endswith("end -->\n\nTyped inside.\n")


def test_new_pages_stay_in_the_projects_folder_when_its_overview_has_left(db, world, wiki, shop):
    (wiki / "projects/shop/shop.md").rename(wiki / "shop.md")
    refresh_wiki(core_of(db))
    learn(db, *(world.transcript(shop).user("Lint").run("ruff check") for _ in range(2)))
    refresh_wiki(core_of(db))
    assert (wiki / "projects/shop/habits/Linted with ruff check.md").is_file()


@pytest.mark.parametrize("folder", ["projects/shop", "Archive"])
def test_a_renamed_page_is_followed(db, wiki, see_the_pair_again, folder):
    (wiki / folder).mkdir(exist_ok=True)
    renamed = (wiki / PAIR).rename(wiki / folder / "API contract.md")
    see_the_pair_again()
    refresh_wiki(core_of(db))
    assert wiki.properties(renamed)["count"] == 5
    assert not (wiki / PAIR).exists()
    assert wiki.broken_links() == []


def test_a_new_database_takes_the_pages_back_with_their_notes_and_dismissals(db, world, wiki, shop):
    wiki.replace(PAIR, "status: active", "status: dismissed\nmine: 1")
    pages_before = wiki.pages()
    db.close()
    shutil.rmtree(world.data)
    world.engram("ingest", "history")
    assert [pattern["page"] for pattern in world.json("patterns", "--dismissed", cwd=shop)] == [PAIR]
    assert set(wiki.pages()) <= set(pages_before)
    assert wiki.properties(PAIR)["mine"] == 1


def test_a_table_that_the_user_has_changed_is_theirs(db, wiki):
    wiki.replace("Patterns.base", "name: Active", "name: Mine")
    refresh_wiki(core_of(db), everything=True)
    assert "name: Mine" in (wiki / "Patterns.base").read_text()


def test_watch_applies_an_edit_when_it_is_saved(world, wiki, shop):
    with subprocess.Popen([ROOT / "scripts/engram", "watch", "--json"], stdout=subprocess.PIPE) as watch:
        try:
            assert json.loads(watch.stdout.readline())["event"] == "watching"
            temporary = wiki / ".saving"
            temporary.write_text((wiki / GLOBAL).read_text().replace("not pip", "never pip"))
            temporary.replace(wiki / GLOBAL)
            assert json.loads(watch.stdout.readline())["event"] == "applied"
            assert "prefs: Uses uv, never pip" in world.engram("brief", cwd=shop)
        finally:
            watch.terminate()
    assert watch.returncode == -signal.SIGTERM
