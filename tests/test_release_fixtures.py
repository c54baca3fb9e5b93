"""What a release wrote opens whole. `tests/support/write_release.py` has the story behind the fixtures.

These tests use only commands, so they hold however the code is arranged. Their SQL runs before Engram has
opened the file, and so is written against the release's own tables.
"""

import json
import lzma
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.support.isolation import ROOT

RELEASE = ROOT / "tests/fixtures/releases/0.6.1"
REMOTE = "git@example.com:acme/shop.git"
MAY_DIFFER = ("score", "database_bytes")  # scores fall with age
OVERVIEW = "projects/shop/shop.md"  # written before the project was renamed
DECISIONS = "projects/shop/Decisions.md"
OVERSIZED_TEXT = ("All work and no play makes a dull shop. " * 5400).strip() + "."  # 216,000 characters
OVERSIZED_STORE = {OVERSIZED_TEXT, "A short memory beside the long one"}


@pytest.fixture(autouse=True)
def sync_only_when_asked(home, monkeypatch):
    monkeypatch.setenv("ENGRAM_AUTO_SYNC", "0")


def change_old_store(world, statement, *values):
    with closing(sqlite3.connect(world.data / "engram.db")) as db, db:
        db.execute(statement, values)


def install_database(world, device):
    """Installs it as if it had been written in this home folder, and its jobs and notes were from today."""
    world.data.mkdir(parents=True, exist_ok=True)
    packed = (RELEASE / device / "engram.db.xz").read_bytes()
    (world.data / "engram.db").write_bytes(lzma.decompress(packed))

    wiki_root = str(world.home / ".claude/patterns")
    change_old_store(world, "UPDATE pages SET root = ?", wiki_root)
    change_old_store(world, "UPDATE meta SET value = ? WHERE key = 'wiki_root'", wiki_root)
    change_old_store(world, "UPDATE jobs SET queued_at = ?", time.time())
    change_old_store(world, "UPDATE notes SET time = ?", time.time())


def install_store(world, device):
    """Installs a device's database, its settings and its sync targets."""
    install_database(world, device)
    shutil.copyfile(RELEASE / device / "settings.json", world.data / "settings.json")
    links = json.loads((RELEASE / device / "sync.json").read_bytes())
    for link in links:
        link["target"] = str(copy_target(world, "team" if link["project"] else "personal"))
    (world.data / "sync.json").write_text(json.dumps(links))


def install_wiki(world):
    return shutil.copytree(RELEASE / "wiki", world.home / ".claude/patterns")


def copy_target(world, name):
    return shutil.copytree(RELEASE / name / "target", world.home / name)


def key_of(name):
    return (RELEASE / name / "key.txt").read_text().strip()


def views_of(name):
    """Returns what the release printed, by the command's arguments."""
    return json.loads(lzma.decompress((RELEASE / name / "views.json.xz").read_bytes()))


def comparable(now, then):
    """Returns `now` less the keys that were added since, and with the old value of those that may differ."""
    if isinstance(now, dict) and isinstance(then, dict):
        kept = {key: comparable(now[key], then[key]) for key in then if key in now}
        return kept | {key: then[key] for key in MAY_DIFFER if key in kept}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(comparable, now, then))
    return now


def all_found(world, command):
    """Returns a search's hits by id. It lists a session once, so its accounts are also asked for by kind."""
    hits = world.json(*command.split())
    for kind in ("session", "handoff", "conversation"):
        hits += world.json(*command.split(), "--kind", kind)
    return sorted({hit["id"]: hit for hit in hits}.values(), key=lambda hit: hit["id"])


def assert_shows_the_same(world, views):
    for command, then in views.items():
        if command.startswith("search"):
            now = all_found(world, command)
            then.sort(key=lambda hit: hit["id"])
        else:
            now = world.json(*command.split())
        assert comparable(now, then) == then, command


def is_dated_ahead(views):
    newest = max(project["last_active"] for project in views["projects"])
    return datetime.fromisoformat(newest) > datetime.now(UTC)


def active_texts(world, **env):
    return {memory["text"] for memory in world.json("list", "--all-projects", **env)}


def oversized_export():
    return lzma.decompress((RELEASE / "oversized/export.jsonl.xz").read_bytes())


def files_in(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def test_the_store_opens_whole(world):
    install_store(world, "laptop")
    assert_shows_the_same(world, views_of("laptop"))


def test_queued_jobs_still_wait(world):
    install_store(world, "laptop")
    status = world.json("status")
    assert status["pending_jobs"] == 1
    assert status["parked_jobs"] == 1


def test_queued_jobs_can_be_finished(world):
    install_store(world, "laptop")
    transcripts = shutil.copytree(RELEASE / "laptop/transcripts", world.home / "transcripts")
    for path in transcripts.iterdir():
        old_path = f"/srv/sample/laptop/home/.claude/projects/sample/{path.name}"
        change_old_store(
            world, "UPDATE sessions SET transcript = ? WHERE transcript = ?", str(path), old_path
        )
        change_old_store(world, "UPDATE sources SET path = ? WHERE path = ?", str(path), old_path)

    assert world.json("digest", "--reroute")["digested"] == 1
    assert "Translate the receipts" in world.model.digests[0].text
    assert world.json("status")["parked_jobs"] == 1

    assert world.json("digest", "--retry", "--reroute")["digested"] == 1
    assert "Speed up the search page" in world.model.digests[1].text
    assert world.json("status")["parked_jobs"] == 0


@pytest.mark.parametrize(("device", "stop"), [("laptop", "share"), ("desktop", "import")])
def test_undo_stops_where_it_did(world, device, stop):
    install_store(world, device)
    before = active_texts(world)
    world.engram("undo")
    assert stop in world.refusal("undo")
    assert active_texts(world) == before - {f"Added after the {stop}"}


def test_an_unseen_note_is_shown_once(world):
    install_store(world, "laptop")
    world.engram("list")  # migrates the store, which a hook does not
    shop = world.repo("shop", REMOTE)
    with world.worker_held():
        first = world.session(shop).told
        second = world.session(shop).told
    for note in ("The staging database was reset", "The design kit has a new release"):
        assert note in first.context + first.banner
        assert note not in second.context + second.banner


def test_a_conflict_can_be_decided(world):
    install_store(world, "laptop")
    conflict = views_of("laptop")["conflicts --all-projects"][0]
    world.engram("conflicts", "keep", conflict["id"], "first")
    assert world.json("show", conflict["first"]["id"])["text"] == conflict["first"]["text"]
    assert world.json("conflicts", "--all-projects") == []


@pytest.mark.parametrize("flags", [[], ["--rebuild"]], ids=["refreshed", "rebuilt"])
def test_the_wiki_opens_whole(world, flags):
    install_store(world, "laptop")
    wiki = install_wiki(world)
    before = active_texts(world)
    world.engram("patterns", "--all-projects", *flags)

    assert set(files_in(wiki)) >= set(files_in(RELEASE / "wiki"))
    of_no_session = [file for file in files_in(wiki / "projects") if "sessions" not in file.parts]
    assert of_no_session == files_in(RELEASE / "wiki/projects")
    overview = (wiki / OVERVIEW).read_text("utf-8")
    assert overview.endswith("<!-- engram:end -->\n\nMy own note: ask about the café.\n")

    after = active_texts(world)
    assert before - after == {"Releases go out on Tuesdays"}
    assert after - before == {"Releases go out on Thursdays"}
    assert (wiki / DECISIONS).read_text("utf-8").count("go out on Thursdays") == 1

    dismissed = views_of("laptop")["patterns --dismissed --all-projects"]
    assert comparable(world.json("patterns", "--dismissed", "--all-projects"), dismissed) == dismissed
    assert "status: dismissed" in (wiki / dismissed[0]["page"]).read_text("utf-8")


def test_the_patterns_are_judged_anew_without_a_rebuild(world):
    install_store(world, "laptop")
    folded = {each["kind"]: each["folded"] for each in world.json("patterns", "--all-projects")}
    assert (folded["command"], folded["streak"]) == (False, True)


def test_no_generated_line_of_the_wiki_is_taken_for_the_users(world):
    install_store(world, "laptop")
    wiki = install_wiki(world)
    world.engram("patterns", "--all-projects")
    for page in wiki.rglob("*.md"):
        if page != wiki / OVERVIEW:
            assert page.read_text("utf-8").endswith("<!-- engram:end -->\n"), page


def test_the_export_imports_whole(world):
    world.engram("import", RELEASE / "export/export.jsonl")
    assert_shows_the_same(world, views_of("export"))


def test_the_export_adds_nothing_to_the_store_that_it_came_from(world):
    install_store(world, "laptop")
    world.engram("import", RELEASE / "export/export.jsonl")
    then = views_of("laptop")["list --history --all-projects"]
    assert comparable(world.json("list", "--history", "--all-projects"), then) == then


@pytest.mark.parametrize("flags", [[], ["--project", "shop"]], ids=["everything", "one project"])
def test_a_store_with_an_oversized_memory_exports_and_imports_whole(world, home, flags):
    install_database(world, "oversized")
    exported = home / "all.jsonl"
    assert world.json("export", exported, *flags)["memories"] == 2
    assert exported.read_bytes() == oversized_export()
    assert world.engram("export", "-", *flags) == exported.read_text("utf-8")
    assert world.json("import", exported)["known"] == 2

    elsewhere = {"ENGRAM_HOME": home / "second", "ENGRAM_WIKI_DIR": home / "second-wiki"}
    assert world.json("import", exported, **elsewhere)["memories"] == 2
    assert active_texts(world, **elsewhere) == OVERSIZED_STORE


@pytest.mark.parametrize("has_patterns", [False, True], ids=["as it is", "redacted again"])
def test_the_export_with_an_oversized_memory_imports_whole(world, home, has_patterns):
    if has_patterns:
        world.engram("config", "set", "redact_patterns", '["ACME-[0-9]+"]')
    exported = home / "all.jsonl"
    exported.write_bytes(oversized_export())
    assert world.json("import", exported)["memories"] == 2
    assert active_texts(world) == OVERSIZED_STORE
    assert world.engram("export", "-") == exported.read_text("utf-8")


def test_a_new_device_gets_all_of_the_personal_target(world):
    target = copy_target(world, "personal")
    world.engram("sync", "init", target, "--key", key_of("personal"), "--name", "new")
    views = views_of("personal")
    if is_dated_ahead(views):  # a sync moves a session's time back to the present
        timeless = ("list", "show", "handoffs", "conflicts", "stats")
        views = {command: then for command, then in views.items() if command.startswith(timeless)}
    assert_shows_the_same(world, views)
    assert "Zanzibar" not in world.on_disk()  # it was forgotten, though an early segment still has it
    status = world.json("sync", "status")
    assert sorted(device["name"] for device in status["devices"]) == ["desktop", "laptop", "new"]
    assert status["set_aside"] == []


def test_a_new_member_gets_all_of_the_team_target(world):
    shop = world.repo("shop", REMOTE)
    target = copy_target(world, "team")
    world.engram("team", "init", target, "--key", key_of("team"), "--name", "new", cwd=shop)
    views = views_of("team")
    views["projects"][0]["folder"] = str(shop)
    assert_shows_the_same(world, views)
    assert "The old gateway stays until spring" not in active_texts(world)  # it was withdrawn
    assert world.json("team", cwd=shop)["set_aside"] == []


def test_a_device_goes_on_syncing_with_both_targets(world):
    install_store(world, "laptop")
    assert world.json("sync")["problems"] == []
    for command in ("list --history --all-projects", "conflicts --all-projects"):
        then = views_of("laptop")[command]
        now = world.json(*command.split())
        assert [each["id"] for each in now] == [each["id"] for each in then]
