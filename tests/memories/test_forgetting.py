"""A forget erases what was named, says what else it changed, and spares the backups that it can."""

import shutil

import pytest

from engram_core.api import Engram
from engram_core.data_folder import users_folder
from engram_core.store import backups, facts, step_log
from tests.support.front_ends import Mcp
from tests.support.inprocess import digest, read
from tests.support.machines import Machine, joined, sync_all
from tests.support.model import preference, reply

DATABASE = "The database for local development is Postgres 16 on zanzibar"
MIGRATION = "The database migration is half applied; do not deploy until step 3…"


def back_up_as(db, name):
    backups.take(db)
    today = backups.todays(users_folder())
    return today.rename(today.with_name(name))


def test_a_handoff_that_only_starts_alike_stays_and_so_does_its_backup(db, world, shop):
    blog = world.repo("blog")
    world.engram("handoff", MIGRATION, cwd=blog)
    backup = back_up_as(db, "daily-2020-01-01.db")
    before = backup.read_bytes()
    printed = world.engram("forget", world.json("add", DATABASE, cwd=shop)["id"])
    assert world.json("handoffs", cwd=blog)[0]["text"] == MIGRATION
    assert backup.read_bytes() == before
    assert printed.endswith("Nothing else was changed.\n")
    assert "zanzibar" not in world.on_disk()


@pytest.mark.parametrize("place", ["prompt", "command", "todo", "handoff"])
def test_a_backup_from_before_the_memory_goes_if_it_has_the_words(db, world, shop, place):
    back_up_as(db, "daily-2020-01-01.db")
    work = world.transcript(shop).user(DATABASE if place == "prompt" else "Set it up")
    if place == "command":
        work.run(f"echo {DATABASE}")
    elif place == "todo":
        work.tool("TodoWrite", {"todos": [{"content": DATABASE, "status": "pending"}]})
    elif place == "handoff":
        world.engram("handoff", f"Mind: {DATABASE}", cwd=shop)
    read(db, work.path)
    back_up_as(db, "daily-2020-01-02.db")
    changed = world.json("forget", world.json("add", DATABASE, cwd=shop)["id"])["changed"]
    assert "daily-2020-01-02.db" in changed["backups_deleted"]
    assert changed["backups_kept"] == ["daily-2020-01-01.db"]
    assert "zanzibar" not in world.on_disk()


def test_a_commonplace_quote_goes_only_from_the_sessions_that_gave_the_memory(db, world, shop):
    first = world.transcript(shop).user("For the lint: yes, do it every time")
    second = world.transcript(shop).user("On linting, keep it on for good")
    other = world.transcript(shop).user("For the release: yes, do it every time, keep it on")
    digest(db, first, reply(preference("Lints before each commit", "yes, do it every time")))
    digest(db, second, reply(preference("Lints before each commit", "keep it on")))
    read(db, other.path)
    world.engram("forget", world.json("list", cwd=shop)[0]["id"])
    assert db.execute("SELECT request FROM facts ORDER BY session").fetchall() == [
        ("For the lint: [forgotten]",),
        ("On linting, [forgotten] for good",),
        ("For the release: yes, do it every time, keep it on",),
    ]


def test_it_says_what_else_it_changed_and_spares_the_other_todos(db, world, shop):
    todos = [{"content": text, "status": "pending"} for text in (DATABASE, "Write the docs")]
    work = world.transcript(shop).user(f"Note: {DATABASE}").run(f"echo {DATABASE}")
    read(db, work.tool("TodoWrite", {"todos": todos}).path, keep_turns=True)
    handoff = world.json("handoff", f"Mind: {DATABASE}", cwd=shop)["id"]
    memory = world.json("add", DATABASE, cwd=shop)["id"]
    shutil.copytree(world.data, world.home / "copy")

    assert world.engram("forget", memory).splitlines()[1:4] == [
        f"Cut its words from 1 handoff: {handoff}.",
        "Cut its words from 1 session:",
        f"- {work.id[:8]} in shop: 3 excerpts, 1 step, 1 kept turn",
    ]
    assert "Write the docs" in db.execute("SELECT todos FROM facts").fetchone()[0]
    with Engram.open(world.home / "copy") as engram:
        changed = engram.forget(memory).changed
    assert (changed.handoffs, changed.sessions[0].id, changed.sessions[0].steps) == ([handoff], work.id, 1)


def fact(text, quote):
    return {"kind": "fact", "scope": "project", "topic": "", "text": text, "quote": quote}


def id_of(machine, text):
    return next(memory["id"] for memory in machine("list") if memory["text"] == text)


@pytest.mark.parametrize("role", ["quote", "earlier text", "text"])
@pytest.mark.parametrize("words", ["docker compose up -d postgres", "Builds run on node 22"])
def test_another_project_keeps_its_commands_and_its_longer_names(db, world, shop, words, role):
    other = world.transcript(world.repo("blog")).user(f"{words}-alpine").run(f"{words}-replica")
    is_its_own_anywhere = role == "text" and not words.startswith("docker")
    if not is_its_own_anywhere:
        other.run(words).assistant(words)
    n = read(db, other.path).n
    before = (facts.load(db, n), step_log.read(db, n))
    source = world.transcript(shop).user(f"Mind this: {words}")
    digest(db, source, reply(fact(DATABASE, words) if role == "quote" else fact(words, "Mind this")))
    memory = world.json("list", cwd=shop)[0]["id"]
    if role == "earlier text":
        world.engram("edit", memory, "--text", DATABASE)

    done = world.run("forget", memory)
    assert (facts.load(db, n), step_log.read(db, n)) == before
    assert words not in facts.load(db, n + 1).request
    is_named = not is_its_own_anywhere and (role, words[:6]) != ("quote", "docker")
    assert ("also stand in blog, and stay" in done.stderr) == is_named


@pytest.mark.parametrize("other_device", ["held it", "never held it"])
def test_the_words_go_from_other_memories_quotes_and_histories(home, other_device):
    laptop = Machine(home, "laptop")
    desktop = Machine(home, "desktop")
    said = f"{DATABASE}, and backups run nightly"
    laptop.digest(laptop.transcript().user(said), reply(fact("Backups run nightly", said)))
    sibling = id_of(laptop, "Backups run nightly")
    edited = laptop.add(f"Mind: {DATABASE}")
    laptop("edit", edited, "--text", "Mind the gap")
    predecessor = laptop.add(f"{DATABASE} until March")
    joined(home / "Dropbox", laptop, desktop)
    laptop("supersede", predecessor, DATABASE)
    if other_device == "held it":
        sync_all(laptop, desktop)

    changed = laptop("forget", id_of(laptop, DATABASE))["changed"]
    assert changed["other_memories"] == sorted([sibling, edited, predecessor])
    sync_all(laptop, desktop)
    for machine in (laptop, desktop):
        assert machine.texts() == ["Backups run nightly", "Mind the gap"]
        assert machine("show", sibling)["quote"] == "[forgotten], and backups run nightly"
        assert machine("show", predecessor)["text"] == "[forgotten] until March"
        assert machine("conflicts") == []
    assert "zanzibar" not in laptop.on_disk()


def test_each_memory_that_stays_with_the_words_or_was_replaced_by_it_is_named(world, shop):
    longer = world.json("add", f"{DATABASE}, behind the proxy", cwd=shop)["id"]
    predecessor = world.json("add", "We develop against MySQL", cwd=shop)["id"]
    memory = world.json("add", DATABASE, cwd=shop)["id"]
    world.engram("supersede", predecessor, memory)
    warnings = " ".join(world.run("forget", memory).stderr.split())
    assert f"{longer} holds the same words, and stays" in warnings
    assert f"{predecessor} was replaced by it, and stays" in warnings


def test_a_text_that_is_too_everyday_to_cut_is_named_wherever_it_stays(db, world, shop):
    said = "Use uv for the scripts"
    digest(db, world.transcript(shop).user(said), reply(fact("Scripts have their own lock file", said)))
    sibling = world.json("list", cwd=shop)[0]["id"]
    replaced = world.json("add", "Use uv in CI", cwd=shop)["id"]
    world.engram("supersede", replaced, "CI has no Python")
    warnings = " ".join(world.run("forget", world.json("add", "Use uv", cwd=shop)["id"]).stderr.split())
    assert f"{sibling} holds the same words" in warnings
    assert f"{replaced} holds the same words" in warnings
    assert world.json("show", sibling)["quote"] == said


def test_a_text_that_was_given_up_on_another_device_stays_in_other_projects(home):
    laptop = Machine(home, "laptop")
    desktop = Machine(home, "desktop")
    memory = laptop.add("Builds run on node 22")
    laptop("export", home / "before.jsonl")
    desktop("import", home / "before.jsonl")
    (desktop.home / "blog").mkdir()
    desktop("handoff", "Builds run on node 22", "--project", desktop.home / "blog")
    laptop("edit", memory, "--text", DATABASE)
    laptop("forget", memory)
    laptop("export", home / "after.jsonl")
    desktop("import", home / "after.jsonl")
    assert desktop.texts() == []
    assert desktop("handoffs", "--project", desktop.home / "blog")[0]["text"] == "Builds run on node 22"


def test_an_agent_is_told_too(world, shop):
    handoff = world.json("handoff", f"Mind: {DATABASE}", cwd=shop)["id"]
    mcp = Mcp(world, shop)
    assert f"Cut its words from 1 handoff: {handoff}." in mcp._call("forget", id=mcp.add(DATABASE))


@pytest.mark.parametrize("way", ["sync", "import"])
def test_the_rule_is_the_same_when_the_forget_comes_from_elsewhere(home, way):
    laptop = Machine(home, "laptop")
    desktop = Machine(home, "desktop")
    memory = laptop.add(DATABASE)
    joined(home / "Dropbox", laptop, desktop)
    desktop("handoff", f"{MIGRATION} Also: {DATABASE}")
    laptop("forget", memory)
    if way == "sync":
        sync_all(laptop, desktop)
    else:
        laptop("export", home / "all.jsonl")
        desktop("import", home / "all.jsonl")
    assert desktop("handoffs")[0]["text"] == f"{MIGRATION} Also: [forgotten]"
    assert "zanzibar" not in desktop.on_disk() + laptop.on_disk()


def test_the_backup_with_the_latest_content_is_restored_whatever_its_date(db, world, shop):
    world.engram("add", "Port is 80", cwd=shop)
    for year in (2097, 2098, 2099):
        back_up_as(db, f"daily-{year}-01-01.db")
    world.engram("add", "Host is zeppelin", cwd=shop)
    world.engram("digest")  # it makes today's backup, and prunes
    db.close()
    for file in world.data.glob("engram.db*"):
        file.unlink()
    assert len(world.json("list", cwd=shop)) == 2
