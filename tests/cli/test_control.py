"""Changing memories and projects by hand."""

import subprocess

from engram_core import limits
from engram_core.memories.wording import guess_kind
from tests.support.inprocess import digest, remember
from tests.support.model import BULLETS, preference, reply
from tests.support.world import ENGRAM, changed_env, git


def texts(world, *flags, **options):
    return [memory["text"] for memory in world.json("list", *flags, **options)]


def test_a_duplicate_strengthens_and_a_near_match_is_named(world, shop):
    first = world.json("add", "Deploys go out on Tuesdays from main", "--tag", "ops", cwd=shop)
    again = world.json("add", "deploys go out on  Tuesdays from main.", "--tag", "ci", cwd=shop)
    assert (again["id"], again["strength"], again["tags"]) == (first["id"], 2, ["ops", "ci"])
    assert f"Similar to {first['id']}" in world.engram("add", "Deploys go out on Fridays from main", cwd=shop)
    assert world.json("add", "Invoices are monthly", cwd=shop)["similar"] == []


def test_added_text_is_redacted_limited_and_stays_text(world, shop):
    added = world.json("add", "-", stdin="\ufeff[red]x\x1b[2J\r\npassword=hunter2hunter2\r\n", cwd=shop)
    assert added["text"] == "[red]x\npassword=[redacted]"
    assert "hunter2" not in world.on_disk()
    assert "[red]x\n" in world.engram("show", added["id"])
    assert world.json("add", "--force is banned", cwd=shop)["text"] == "--force is banned"
    assert "limit of 100,000" in world.refusal("add", "-", stdin="x" * (limits.MEMORY + 1), cwd=shop)
    assert "empty" in world.refusal("add", "<private>all of it", cwd=shop)


def test_edit_pin_and_supersede_reach_the_brief_and_undo_walks_back(world, shop):
    def brief():
        return world.json("brief", cwd=shop)["brief"]

    port = world.json("add", "Port is 80", cwd=shop)["id"]
    world.engram("edit", port[:5], "--text", "Port is 81")
    world.engram("pin", port)
    assert "pinned: Port is 81" in brief()
    newer = world.json("supersede", port, "Port is 82")["id"]
    assert "pinned: Port is 82" in brief()
    shown = world.json("show", port)
    assert (shown["state"], shown["superseded_by"]) == ("superseded", newer)
    assert [entry["action"] for entry in shown["history"]] == ["add", "edit", "pin", "supersede"]

    assert [world.json("undo")["undone"] for _ in range(3)] == ["supersede", "pin", "edit"]
    assert (texts(world, cwd=shop), brief()) == (["Port is 80"], "known: Port is 80")
    world.engram("undo")
    assert world.json("search", "port", cwd=shop) == []
    assert "nothing to undo" in world.refusal("undo")


def test_a_digests_memory_shows_its_evidence_and_keeps_the_users_edit(db, world, shop):
    def digested(wording):
        transcript = world.transcript(shop).user("Set it up, always use uv")
        digest(db, transcript, reply(preference(wording, "always use uv")))
        return transcript

    transcript = digested("Uses uv")
    (memory,) = world.json("list", cwd=shop)
    shown = world.engram("show", memory["id"])
    assert all(part in shown for part in ("“always use uv”", transcript.id[:8], "digest by claude-code"))
    world.engram("edit", memory["id"], "--text", "Uses uv for everything")
    digested("Uses uv")
    assert texts(world, cwd=shop) == ["Uses uv for everything"]


def test_a_preference_takes_over_its_topic(world, shop):
    for text in ("Uses npm", "Uses pnpm"):
        world.engram("add", text, "--kind", "preference", "--topic", "JS packages", "--global")
    assert world.session(shop).told.context.count("prefs: Uses pnpm\n") == 1
    world.settle()
    world.engram("undo")
    assert texts(world) == ["Uses npm"]


def test_forgetting_erases_every_wording_and_cannot_be_undone(world, shop, wiki):
    memory = world.json("add", "The xylophone vendor", "--kind", "decision", "--tag", "quokka", cwd=shop)[
        "id"
    ]
    world.engram("edit", memory, "--text", "The zeppelin vendor")
    world.engram("pin", memory)
    assert "zeppelin" in wiki.text()
    world.engram("forget", memory)
    everywhere = world.on_disk() + wiki.text() + world.engram("export", "-")
    assert [word for word in ("xylophon", "zeppelin", "quokka") if word in everywhere] == []
    assert "cannot be undone" in world.refusal("undo")
    assert "no memory" in world.refusal("show", memory)


def test_timeline_around_a_memory_and_a_time(db, world, shop):
    ids = [remember(db, f"day {age}", shop, days_old=age) for age in (40, 30, 20, 10, 5)]

    def around(anchor):
        return [(each["text"], each["anchor"]) for each in world.json("timeline", anchor, "-n", 1, cwd=shop)]

    assert around(ids[2]) == [("day 30", False), ("day 20", True), ("day 10", False)]
    assert around("7d") == [("day 10", False), ("day 5", False)]
    assert "not a time" in world.refusal("timeline", "last spring", cwd=shop)


def test_a_handoff_leads_the_brief_until_later_work(world, shop):
    world.remembered(shop, age=60)
    world.engram("handoff", "Start with the flaky login test", cwd=shop)
    lines = world.session(shop).told.banner.splitlines()
    assert lines[1] == "handoff from the user (just now): Start with the flaky login test"
    assert lines[2] == f"- status: {BULLETS['status']}"
    assert [each["origin"] for each in world.json("handoffs", cwd=shop)] == ["user", "claude-code"]
    world.remembered(shop)
    assert "flaky" not in world.session(shop).told.context


def test_review_says_what_a_clear_would_leave_undigested(world, model, shop):
    model.digest = reply(preference("Uses uv", "always use uv"))
    with world.worker_held():
        world.session(shop).turn("Port the signup, and always use uv", edit="signup.py")
        before = world.json("review", cwd=shop)
    (session,) = before["sessions"]
    assert (before["safe"], session["undigested_prompts"], session["undigested_files"]) == (
        False,
        1,
        ["signup.py"],
    )
    after = world.engram("review", "--digest", cwd=shop)
    assert after.startswith("Safe to /clear") and "preference: Uses uv" in after
    assert len(model.digests) == 1


def test_projects_are_renamed_and_merged_for_good(world):
    old, new = world.repo("old", "git@example.com:a/old.git"), world.repo("new", "git@example.com:a/new.git")
    world.remembered(old)
    for folder in (old, new):
        world.engram("add", f"Known in {folder.name}", "--kind", "preference", "--topic", "t", cwd=folder)
    world.engram("projects", "merge", "old", new)
    world.engram("projects", "rename", "new", "Web shop")
    git(old, "commit", "--allow-empty", "-m", "More")
    world.remembered(old)
    (project,) = world.json("projects")
    assert (project["name"], project["sessions"], project["memories"]) == ("Web shop", 2, 1)
    assert [hit["text"] for hit in world.json("search", "known", cwd=old)] == ["Known in new"]
    assert world.json("brief", cwd=new)["brief"].startswith("Web shop · ")
    counts = world.json("stats", cwd=new)
    assert (counts["memories"], counts["handoffs"], counts["sessions"]) == (1, 2, 2)
    assert "there is no project" in world.refusal("projects", "rename", "gone", "x")


def test_bash_completes_commands_flags_and_ids(db, world, home):
    memory = remember(db, "Something")
    (home.parent / "bin/engram").write_text(f'#!/bin/sh\nexec {ENGRAM} "$@"\n')
    (home.parent / "bin/engram").chmod(0o700)
    script = """eval "$(engram completion bash)"
        try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=(); _engram_completion engram; echo "${COMPREPLY[*]}"; }
        try engram sea; try engram search --exp; try engram show ""
    """  # noqa: E501
    run = subprocess.run(["bash", "-c", script], env=changed_env({}), capture_output=True, text=True)
    assert run.stdout.split() == ["search", "--explain", memory]


def test_forgetting_takes_its_old_copies_and_spares_other_words(world, shop):
    world.engram("handoff", "Fix uvicorn, then try uv", cwd=shop)
    world.engram("forget", world.json("add", "uv", cwd=shop)["id"])
    assert world.json("handoffs", cwd=shop)[0]["text"] == "Fix uvicorn, then try uv"
    world.engram("add", "The ocelot owes us", cwd=shop)
    world.engram("undo")
    world.engram("forget", world.json("add", "The ocelot owes us", cwd=shop)["id"])
    assert "ocelot" not in world.on_disk()


def test_a_guessed_kind_is_only_for_a_new_memory(db, world):
    rules = ["answer in Spanish", "We always deploy with make ship", "Don't mock", "use uv"]
    facts = ["Use-after-free is fixed", "use of tabs is required", "Never mind, port is 8080", "Users vary"]
    assert [text for text in rules + facts if guess_kind(text) == "preference"] == rules
    remember(db, "Tabs everywhere", kind="preference")
    assert world.json("add", "--kind", "auto", "Tabs everywhere")["kind"] == "preference"


def test_pins_use_the_room_that_the_brief_has_left(db, world, shop):
    for number in range(8):
        remember(db, f"Pin {number} {'word ' * 22}", shop, pinned=True)
    assert world.json("brief", cwd=shop)["brief"].count("Pin ") == 8
