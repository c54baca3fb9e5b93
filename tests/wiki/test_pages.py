"""What the wiki holds, and what it leaves alone."""

import datetime
import re

import pytest
import yaml

from engram_core.app.wiki import refresh_wiki
from engram_core.wiki import markdown
from tests.support import history
from tests.support.inprocess import core_of, digest, learn
from tests.support.model import BULLETS, preference, reply
from tests.support.world import files_under

HOSTILE = [
    "../../x", "CON", "nul.txt", "a#b^c|d", "[[link]]", "a: b", ".env", "%%hide", "README.md", "readme.MD",
    "CLAUDE", "<script>x</script>", "![x](http://127.0.0.1/x.png)", "`$= run()`", "語" * 70, "caf\u00e9",
    "cafe\u0301", "trailing. ", "<!-- engram:end -->", '"]; click f0', "---", "#tag $x$ ==y== a\\*b &lt;",
]  # fmt: skip


@pytest.fixture
def planted(db, home, shop):
    learn(db, *history.generate(home / "history", shop, 30))


def test_the_first_minute_gives_a_full_wiki(world, model, wiki, shop):
    list(history.generate(world.home / ".claude/projects/shop", shop, 30))
    world.engram("ingest", "--all")
    output = world.engram("patterns", cwd=shop)
    assert f"passed after: running {history.FIX} (9 of 9 times)" in output
    assert f"Wiki: {wiki.root}/projects/shop/shop.md" in output
    assert not model.requests

    for name in (
        "Preferences",
        "Decisions",
        "Handoffs",
        "files/db/schema.sql",
        "co-edits/routes.py + client.ts",
    ):
        assert (wiki / f"projects/shop/{name}.md").is_file()
    assert wiki.broken_links() == []
    linked = {f"{target}.md" for target in re.findall(r"\[\[(.*?)\|", wiki.text())}
    assert {str(page.relative_to(wiki.root)) for page in wiki.pages()} == linked

    properties = wiki.properties("projects/shop/co-edits/routes.py + client.ts.md")
    assert properties["count"] == 6
    assert properties["tags"] == ["engram/pattern/co-edit"]
    assert isinstance(properties["last_seen"], datetime.date)
    assert re.search(
        r"```mermaid\n(?s:.*)f\d ---\|6 sessions\| f\d", (wiki / "projects/shop/shop.md").read_text()
    )
    table = yaml.safe_load((wiki / "Patterns.base").read_text())
    assert table["filters"] == {"and": ['file.hasTag("engram/pattern")']}


def test_the_worker_writes_it_after_a_session(world, model, wiki, shop):
    decision = {**preference("Tokens live in Postgres", "to JWT", scope="project"), "kind": "decision"}
    model.digest = reply(preference("Uses uv", "auth to"), decision)
    world.worked(shop)
    assert BULLETS["status"] in (wiki / "projects/shop/Handoffs.md").read_text()
    assert "- Tokens live in Postgres ^m-" in (wiki / "projects/shop/Decisions.md").read_text()
    assert "- Uses uv ^m-" in (wiki / "Global memories.md").read_text()


def test_narrowing_by_file_or_word(world, shop, planted):
    def kinds(*words):
        return [
            pattern["kind"]
            for pattern in world.json("patterns", *words, cwd=shop)
            if pattern["kind"] != "hot-file"
        ]

    assert kinds("./db/schema.sql") == kinds(f"@{shop}/db/schema.sql") == ["co-edit"]
    assert kinds("FIXTURES") == ["error"]
    assert "No pattern here matches nothing" in world.engram("patterns", "nothing", cwd=shop)
    assert "add --all-projects" in world.engram("patterns")
    assert "shop\nRecurring errors" in world.engram("patterns", "--all-projects")


def sessions_that_name(world, folder, texts):
    """Returns sessions from which each text becomes part of a co-edit, an error and a fix."""
    sessions = [world.transcript(folder).user("Work").edit(f"once{n}") for n in range(3)]
    for text in texts:
        for _ in range(3):
            session = world.transcript(folder).user(f"{text} go").edit(f"src/{text}").edit(f"{text}/pair")
            session.run(f"run {text}", f"error: {text} broke").edit(f"src/{text}").run(f"run {text}")
            sessions.append(session)
    return sessions


def test_hostile_names_stay_inside_and_every_link_resolves(db, world, wiki):
    texts_by_project = {"CON": HOSTILE, "con": HOSTILE[:2], "a#b [[c]]: |^": HOSTILE}
    for name, texts in texts_by_project.items():
        folder = world.repo(name)
        learn(db, *sessions_that_name(world, folder, texts))
    for text in HOSTILE:
        digest(
            db,
            world.transcript(folder).user("Work"),
            reply(preference(text, "work", text), status=f"x {text}"),
        )
    before = set(files_under(world.home))
    assert refresh_wiki(core_of(db)) == []

    added = [path for path in set(files_under(world.home)) - before if world.data not in path.parents]
    assert len(added) > 150
    assert all(wiki.root in path.parents for path in added)
    assert len({str(path).casefold() for path in added}) == len(added)
    names = set()
    for path in added:
        names.update(path.relative_to(wiki.root).parts)
    assert [name for name in names if re.match(r"(?i)(con|nul|claude)(\.|$)|.*[. ]$", name)] == []
    assert wiki.broken_links() == []
    assert not re.search(r"<script|%%|(?<!\\)`\$=", wiki.text())
    assert "![" not in re.sub(r"(?<!\\)`[^`\n]+`", "", wiki.text())
    assert all(wiki.properties(page)["engram"] for page in wiki.pages())

    pages = wiki.stamps()
    for page in wiki.pages():
        page.write_bytes(page.read_bytes())
    assert refresh_wiki(core_of(db), everything=True) == []
    assert wiki.stamps().keys() == pages.keys()
    assert world.run("patterns").stderr == ""


@pytest.mark.parametrize("text", [*HOSTILE, "snake_case and `a_b` or _c_", "- 2 > 1", "C:\\dir\\", "a ` b"])
def test_escaped_text_reads_back_as_it_was(text):
    assert markdown.unescape(markdown.escape(text)) == text.strip()


def test_links_start_at_the_vault_when_the_wiki_is_one_folder_of_it(world, wiki, planted):
    vault = world.home / "My vault"
    (vault / ".obsidian").mkdir(parents=True)
    world.engram("config", "set", "wiki_dir", "~/My vault/Engram")
    world.engram("patterns")
    wiki.root = vault / "Engram"
    assert wiki.broken_links(vault) == []


def test_other_files_are_left_alone_even_by_a_purge(world, wiki, planted):
    theirs = ["index.md", "entities/a.md", "patterns/b.md", "suggestions/c.md", "Engram.md", "Patterns.base"]
    for name in [*theirs, "projects/shop/shop.md"]:
        (wiki / name).parent.mkdir(parents=True, exist_ok=True)
        (wiki / name).write_text("Not Engram's")
    before = files_under(wiki.root)
    world.engram("patterns", "--rebuild")
    assert wiki.broken_links() == []
    assert "[[projects/shop/shop 2|shop]]" in (wiki / "Engram 2.md").read_text()

    noted = wiki / "projects/shop/Decisions.md"
    noted.write_text(noted.read_text() + "My note\n")
    assert "Kept 1 wiki page" in world.engram("uninstall", "--purge")
    assert files_under(wiki.root) == {**before, noted: noted.read_bytes()}


def test_only_the_pages_that_change_are_written(db, world, wiki, shop, planted):
    refresh_wiki(core_of(db))
    before = wiki.stamps()
    learn(db, world.transcript(shop).user("Explain the build").assistant("It uses make."))
    refresh_wiki(core_of(db))
    rewritten = {path.name for path, stamp in wiki.stamps().items() if before[path] != stamp}
    assert rewritten == {"Engram.md", "shop.md", "Handoffs.md"}


def test_forgetting_and_excluding_reach_the_wiki_at_once(db, world, wiki, shop, planted):
    for _ in range(2):
        transcript = world.transcript(shop).user("Work").user("No, deploy on Tuesdays only")
        transcript.run("x", "error: you deploy on Tuesdays only")
        digest(
            db, transcript, reply(preference("Ships Tuesdays", "deploy on Tuesdays only", scope="project"))
        )
    world.engram("patterns")
    preferences = wiki / "projects/shop/Preferences.md"
    preferences.write_text(preferences.read_text() + "Mine")
    world.engram("forget", world.json("list", cwd=shop)[0]["id"])
    db.close()
    assert "Tuesdays" not in wiki.text() + world.on_disk() + str(wiki.pages())

    world.engram("exclude", shop)
    assert [page.name for page in wiki.pages()] == ["Engram.md", "Global memories.md", "Preferences.md"]
    assert "Mine" in wiki.text()
    world.engram("include", shop)
    assert history.FIX in wiki.text()


def test_a_wiki_that_cannot_be_written_costs_neither_the_digest_nor_the_report(world, model, shop, planted):
    (world.home / "file").touch()
    world.engram("config", "set", "wiki_dir", "file/wiki")
    world.worked(shop)
    assert len(model.digests) == 1
    assert "cannot be written" in world.session(shop).told.banner
    run = world.run("patterns", cwd=shop)
    assert history.FIX in run.stdout
    assert "config set wiki_dir" in run.stderr
