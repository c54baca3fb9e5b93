"""The page of each session that is worth one."""

import time
from datetime import datetime

import pytest

from engram_core.app.wiki import refresh_wiki, update_patterns
from engram_core.wiki.site import Site
from tests.support import history
from tests.support.inprocess import core_of, digest, learn, read
from tests.support.model import BULLETS, preference, reply
from tests.support.transcript import Transcript

WORDS = "refresh tokens live in the zeppelin cluster"


def in_march(home, folder):
    return Transcript(home / "history", folder, age=time.time() - datetime(2025, 3, 10, 10).timestamp())


def page_of(transcript, project="shop"):
    return f"projects/{project}/sessions/2025-03/2025-03-10 {transcript.id[:8]}.md"


def update(db):
    update_patterns(core_of(db))
    refresh_wiki(core_of(db))


@pytest.fixture
def worked(db, home, shop, wiki):
    transcript = in_march(home, shop).user(f"remember that {WORDS}").edit("src/auth.py")
    transcript.tool("Bash", {"command": "git commit -m 'Sign [[tokens]]'"}, "[main 1a2b3c4] Sign [[tokens]]")
    digest(db, transcript, reply({**preference(WORDS, WORDS, scope="project"), "kind": "decision"}))
    update(db)
    return transcript


def test_it_tells_the_session_and_is_linked_from_what_cites_it(wiki, worked):
    text = (wiki / page_of(worked)).read_text()
    for part in (
        BULLETS["status"],
        WORDS,
        r"- Sign \[\[tokens\]\]",
        "`src/auth.py`",
        f"sessions {worked.id}",
    ):
        assert part in text
    for citing in ("shop", "Handoffs", "Decisions", "sessions/2025-03"):
        assert (
            f"[[{page_of(worked).removesuffix('.md')}|" in (wiki / f"projects/shop/{citing}.md").read_text()
        )
    assert wiki.broken_links() == []


def test_a_slight_session_has_none(db, home, shop, wiki, worked):
    learn(db, in_march(home, shop).user("hi"), in_march(home, shop).user("list the files").run("ls"))
    update(db)
    assert list((wiki / "projects/shop/sessions/2025-03").iterdir()) == [wiki / page_of(worked)]


def test_the_users_text_stays_as_the_session_goes_on(db, wiki, worked):
    wiki.replace(page_of(worked), "## Commits", "Ask about the rotation\n\n## Commits")
    read(db, worked.user("add a test").edit("tests/test_auth.py").path)
    update(db)
    generated, own = (wiki / page_of(worked)).read_text().split("<!-- engram:end -->")
    assert "tests/test_auth.py" in generated
    assert own.strip() == "Ask about the rotation"


def test_a_moved_page_is_followed_and_a_deleted_one_comes_back(world, shop, wiki, worked):
    (wiki / page_of(worked)).rename(wiki / "JWT day.md")
    world.engram("patterns", cwd=shop)
    assert "[[JWT day|" in (wiki / "projects/shop/sessions/2025-03.md").read_text()
    assert wiki.broken_links() == []
    (wiki / "JWT day.md").unlink()
    world.engram("patterns", cwd=shop)
    assert wiki.broken_links() == []


def test_it_follows_an_edit_and_a_forget(world, shop, wiki, worked):
    (memory,) = world.json("list", cwd=shop)
    world.engram("edit", memory["id"], "--text", "Tokens are in the blimp cluster")
    assert "blimp" in (wiki / page_of(worked)).read_text()
    world.engram("forget", memory["id"])
    everything = wiki.text() + " ".join(map(str, wiki.pages()))
    assert "blimp" not in everything
    assert "zeppelin" not in everything


def test_exclusion_leaves_only_the_users_text(db, world, home, shop, wiki, worked):
    other = in_march(home, shop).user("fix the cart").edit("cart.py")
    learn(db, other)
    update(db)
    wiki.replace(page_of(worked), "<!-- engram:end -->", "<!-- engram:end -->\nMine")
    world.engram("exclude", cwd=shop)
    assert list((wiki / "projects").rglob("*.md")) == [wiki / page_of(worked)]
    assert "zeppelin" not in wiki.text()

    world.engram("include", cwd=shop)
    world.engram("patterns", cwd=shop)
    assert "fix the cart" in wiki.text()
    assert "Mine" in (wiki / page_of(worked)).read_text()
    assert wiki.broken_links() == []


def test_it_follows_a_rename_and_a_merge(db, world, home, wiki, worked):
    learn(db, in_march(home, world.repo("blog")).user("fix the feed").edit("feed.py"))
    world.engram("projects", "rename", "shop", "store")
    assert wiki.properties(page_of(worked))["project"] == "store"
    world.engram("projects", "merge", "store", "blog")
    assert not (wiki / "projects/shop").exists()
    assert WORDS in (wiki / page_of(worked, "blog")).read_text()
    assert wiki.broken_links() == []


def test_one_more_session_leaves_old_pages_unread(db, home, shop, wiki, monkeypatch):
    old = in_march(home, shop).user("fix the cart").edit("cart.py")
    *earlier, last = history.generate(home / "history", shop, 30)
    learn(db, old, *earlier)
    update(db)
    looked_at = set()
    stamp_of = Site.stamp_of
    monkeypatch.setattr(Site, "stamp_of", lambda site, page: looked_at.add(page.path) or stamp_of(site, page))
    learn(db, last)
    update(db)
    assert (wiki / page_of(old)).is_file()
    assert page_of(old) not in looked_at
    assert any(last.id[:8] in path for path in looked_at)
