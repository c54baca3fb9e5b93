"""Which memories a brief tells, in which order, and what it does when they do not all fit."""

import re
import subprocess

import pytest

from engram_core.brief import assemble
from tests.support.inprocess import brief, digest, remember
from tests.support.model import BULLETS, preference, reply
from tests.support.world import changed_env, git

DAY = 86400


def fact(text, quote, kind="fact", **fields):
    return {"kind": kind, "scope": "project", "topic": "t", "text": text, "quote": quote, **fields}


def line(text, label):
    return next((line for line in text.splitlines() if line.startswith(f"{label}: ")), "")


def fill(db, shop, count, kind="fact", **fields):
    for n in range(count):
        remember(db, f"Service number {n} keeps its {kind} in a bucket of its own", shop, kind, **fields)


def test_a_digests_knowledge_reaches_the_next_session(world, model, shop):
    model.digest = reply(fact("Tokens live in Postgres, as Redis lost them", "Move auth", "decision"))
    world.remembered(shop)
    assert "known: Tokens live in Postgres, as Redis lost them" in world.session(shop).told.context


def test_what_an_agent_saved_names_it_and_a_teammates_stays_out(db, shop):
    remember(db, "Staging is reset on Mondays", shop, origin="codex")
    remember(db, "The cache is in Redis", shop, team="acme")
    assert brief(db, shop) == "known: Staging is reset on Mondays (from Codex)"


def test_a_memory_whose_files_are_gone_says_so(db, shop):
    remember(db, "The parser drops comments", shop, files=["parser.py"])
    assert brief(db, shop).endswith("comments (its files are gone)")
    (shop / "parser.py").touch()
    assert brief(db, shop).endswith("comments")


def test_knowledge_of_this_branch_and_this_work_comes_first(db, world, shop):
    remember(db, "Refunds are booked by the nightly job", shop, days_old=90)
    remember(db, "Signup sends its mail through a queue", shop, days_old=90)
    fill(db, shop, 40)
    digest(db, world.transcript(shop).user("Go"), reply(next="port signup and its mail queue"))
    assert line(brief(db, shop), "known").startswith("known: Signup sends")
    git(shop, "switch", "-c", "fix/nightly-refunds")
    assert line(brief(db, shop), "known").startswith("known: Refunds are booked")


def test_preferences_go_by_how_often_and_how_firmly_they_were_said(db, world, shop):
    said = [("Uses uv", "go with uv", 9), ("Uses uv", "uv, please", 8), ("No emoji", "never emoji", 5)]
    for text, quote, days in [*said, ("Likes tabs", "tabs are nice", 1)]:
        transcript = world.transcript(shop, age=days * DAY).user(quote)
        digest(db, transcript, reply(preference(text, quote, topic=text)))
    assert line(brief(db, shop), "prefs") == "prefs: Uses uv · No emoji · Likes tabs"


@pytest.mark.parametrize("pins", [3, 12, 40])
def test_a_pin_never_gives_way_to_something_unpinned(db, world, shop, pins):
    digest(db, world.transcript(shop).user("Go"), reply(**dict.fromkeys(BULLETS, "long " * 60)))
    fill(db, shop, pins, "decision", pinned=True, days_old=300)
    fill(db, shop, 30, "preference", strength=9)
    fill(db, shop, 30)
    told = brief(db, shop)
    assert len(assemble.wrap(told)) <= 1400
    has_every_pin = told.count("its decision") == pins
    assert has_every_pin == (pins < 40)
    assert has_every_pin or not (line(told, "prefs") or line(told, "known"))


def test_what_is_left_out_is_named_with_a_command_that_runs(db, world, shop):
    world.session(shop)
    world.settle()
    fill(db, shop, 40)
    world.engram("add", "The queue is in SQS", cwd=shop)
    command = re.search(r"\(more: (.*)\)", world.session(shop).told.context)[1]
    listed = subprocess.run(["sh", "-c", command], cwd=shop, env=changed_env({}), capture_output=True)
    assert listed.stdout.count(b"Service number") == 40


def test_one_command_shows_what_several_lists_have_left_out(db, world, shop):
    fill(db, shop, 40)
    for number in range(12):
        world.engram("threads", "add", f"Move the old orders of region {number} to the new table", cwd=shop)
    assert world.engram("brief", cwd=shop).strip().endswith("brief --full)")
    full = world.engram("brief", "--full", cwd=shop)
    assert (full.count("Service number"), full.count("old orders"), "more:" in full) == (40, 12, False)


def test_an_old_fact_outlasts_a_decision_of_last_week(db, shop):
    fill(db, shop, 1, "decision", days_old=7)
    fill(db, shop, 1, "fact", days_old=30)
    fill(db, shop, 1, "bugfix")
    assert re.findall(r"keeps its (\w+)", line(brief(db, shop), "known")) == ["bugfix", "fact", "decision"]


def test_much_knowledge_of_this_work_leaves_room_for_what_any_task_needs(db, world, shop):
    fill(db, shop, 40, "decision")
    remember(db, "Integration tests need a build tag", shop, days_old=3, strength=3)
    digest(db, world.transcript(shop).user("Go"), reply(next="move each service number to its own bucket"))
    first, second, *_ = line(brief(db, shop), "known").split(" · ")
    assert "Service number" in first and second == "Integration tests need a build tag"


def test_brief_size_makes_room_within_the_hosts_limit(db, world, shop):
    fill(db, shop, 60)
    assert len(world.json("brief", cwd=shop)["context"]) in range(1300, 1401)
    world.engram("config", "set", "brief_size", 9000)
    told = world.engram("brief", cwd=shop)
    assert (told.count("Service number"), "more:" in told) == (60, False)
    assert "from 1400 to 9900" in world.refusal("config", "set", "brief_size", 20_000)


@pytest.mark.parametrize(
    ("written", "is_said"),
    [
        ("- Always use uv, not pip.", True),
        ("# Tools\nWe deploy daily. Use `uv`\ninstead of **pip**.\n", True),
        ("\ufeff* use uv, never pip\r\n", True),
        ("Use pip, not uv.", False),
        ("Don't use uv, not pip either.", False),
        ("uv is fast.\n\nDo not pipe pip.", False),
    ],
)
def test_what_claude_md_says_takes_no_room(db, shop, written, is_said):
    remember(db, "Uses uv, not pip", shop, "preference")
    (shop / "CLAUDE.md").write_text(written)
    assert brief(db, shop) == ("" if is_said else "prefs: Uses uv, not pip")


@pytest.mark.parametrize(
    ("rule", "written", "is_said"),
    [
        ("Push to main", "# Never do these\n- Push to main", False),
        ("Push to main", "# Never do these\n## Git\n- Push to main", False),
        ("Push to main", "# Never do these\n- Squash\n# Git\n1. Push to main", True),
        ("Push to main", "These are forbidden.\n\n- Squash\n- Push to main", False),
        ("Push to main", "**Never**\n\nPush to main.", False),
        ("Push to main", "- Never:\n  - Push to main", False),
        ("Push to main", "- ~~Push to main~~", False),
        ("Push to main", "Push to main? No.", False),
        ("Merge to main", "Merge from main", False),
        ("Use npm", "- In legacy/ use npm", False),
        ("Use npm", "- Use npm\n  in legacy/", False),
        ("Use npm", "# Shop\n## Frontend\n- Use npm", False),
        ("Use npm", "# Shop\n## Code style\nRules:\n- Use npm", True),
        ("Write tests in C++", "Write tests in C", False),
        ("Write tests in C", "Write tests in C#", False),
        ("Write tests in C++", "Write tests in `C++`.", True),
        ("Use Postgres", "Use PostgREST", False),
        ("Answer in Spanish", "<!-- Answer in Spanish -->", False),
        ("Answer in Spanish", "<!--\n\n- Answer in Spanish\n\n-->", False),
        ("Answer in Spanish", "<!-- a note -->\n- Answer in Spanish", True),
        ("Answer in Spanish", "```\n\nAnswer in Spanish\n\n```", False),
    ],
)
def test_a_memory_stays_unless_claude_md_plainly_states_it(db, shop, rule, written, is_said):
    remember(db, rule, shop, "preference")
    (shop / "CLAUDE.md").write_text(written)
    assert brief(db, shop) == ("" if is_said else f"prefs: {rule}")


def long_text(subject, length):
    return f"{subject} {'is so ' * length}"[: length - 4].rstrip() + " END"


@pytest.mark.parametrize(("kind", "pinned"), [("fact", True), ("preference", True), ("preference", False)])
def test_a_pin_or_a_preference_is_whole_when_there_is_room(db, shop, kind, pinned):
    text = long_text("The ledger", 600)
    remember(db, text, shop, kind, pinned=pinned)
    fill(db, shop, 40)
    assert text in brief(db, shop)


def test_pins_are_cut_only_so_that_all_fit(db, shop):
    for number, length in enumerate((300, 900, 900)):
        remember(db, long_text(f"Pin {number}", length), shop, pinned=True)
    told = brief(db, shop)
    assert (told.count("Pin"), told.count("END"), told.count("…")) == (3, 1, 2)
    assert len(assemble.wrap(told)) in range(1380, 1401)
    assert brief(db, shop, size=3000).count("END") == 3


def test_a_long_preference_does_not_crowd_out_the_others(db, shop):
    remember(db, long_text("Ledgers", 1200), shop, "preference", strength=9)
    fill(db, shop, 5, "preference")
    told = brief(db, shop)
    assert (told.count("Service number"), told.count("…")) == (5, 1)


def test_the_full_brief_cuts_nothing(db, world, shop):
    digest(db, world.transcript(shop).user("Go"), reply(last_change=long_text("Auth", 320)))
    world.engram("add", long_text("The queue", 390), cwd=shop)
    world.engram("add", "--pin", long_text("The ledger", 1900), cwd=shop)
    world.engram("threads", "add", long_text("Rotation", 390), cwd=shop)
    world.engram("handoff", long_text("Signup", 590), cwd=shop)
    full = world.engram("brief", "--full", cwd=shop)
    assert (full.count("END"), full.count("…")) == (5, 0)


def test_each_agent_is_spared_only_what_its_own_files_say(db, shop):
    remember(db, "Uses uv, not pip", shop, "preference")
    (shop / "AGENTS.md").write_text("Use uv, not pip")
    assert (bool(brief(db, shop)), brief(db, shop, agent="codex")) == (True, "")
    (shop / "CLAUDE.md").write_text("@AGENTS.md")
    assert brief(db, shop) == ""


def test_a_subagent_gets_the_preferences_and_the_pins_alone(world, shop):
    world.remembered(shop)
    world.engram("add", "--kind", "preference", "--global", "Uses uv")
    world.engram("add", "--pin", "Never touch the ledger", cwd=shop)
    world.engram("add", "The queue is in SQS", cwd=shop)
    told = world.session(shop).fire("SubagentStart", agent_id="a1", agent_type="Explore")
    assert (told.context, told.banner) == (
        assemble.wrap("pinned: Never touch the ledger\nprefs: Uses uv"),
        "",
    )

    world.engram("exclude", shop)
    assert world.session(shop).fire("SubagentStart", agent_id="a1").context == ""
