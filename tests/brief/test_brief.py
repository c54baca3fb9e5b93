"""Whose handoff a session gets, and how it is worded."""

import json
import shutil
import time

import pytest

from engram_core.brief import assemble
from engram_core.memories import gate
from engram_core.model.memory import Memory
from engram_core.store.database import transaction
from tests.support.inprocess import brief, digest, read
from tests.support.model import BULLETS, preference, reply
from tests.support.world import git

HOUR, DAY = 3600, 86400


def test_age_and_expiry_are_judged_on_reading_and_preferences_stay(db, world, shop):
    digest(db, world.transcript(shop).user("Use uv"), reply(preference("Uses uv", "use uv")))
    assert brief(db, shop, 2 * HOUR).startswith("shop · 2 h ago\n")
    assert brief(db, shop, 7 * DAY - 60).startswith("shop · 6 days ago\n")
    date = time.strftime("%Y-%m-%d")
    last_work = f"last worked on ({date}, 7 days ago): {BULLETS['status']}"
    assert brief(db, shop, 7 * DAY + 60) == f"{last_work}\nprefs: Uses uv"
    assert brief(db, world.repo("new")) == "prefs: Uses uv"


def test_drift_and_a_changed_branch(world, shop):
    world.remembered(shop)
    git(shop, "pack-refs", "--all")
    assert world.engram("brief", cwd=shop).startswith("shop · main · just now\n")
    git(shop, "switch", "-c", "hotfix")
    git(shop, "commit", "--allow-empty", "-m", "Later")
    header = "shop · main · just now · now on hotfix · git has moved since\n"
    assert world.engram("brief", cwd=shop).startswith(header)


def test_without_a_usable_cache_the_hook_builds_the_same_brief(world, shop):
    world.remembered(shop, age=2 * HOUR)
    cached = world.session(shop).told.context
    world.settle()
    (cache,) = world.data.glob("briefs/*")
    cache.write_text('{"format": 1, "poi')
    assert world.session(shop).told.context == cached
    world.settle()
    shutil.rmtree(cache.parent)
    assert world.session(shop).told.context == cached
    assert BULLETS["status"] in cached


def test_the_first_session_after_an_upgrade_reads_the_older_cache(db, world, shop):
    world.engram("handoff", "Deploy only after step 3", cwd=shop)
    world.settle()
    (cache,) = world.data.glob("briefs/*")
    source = json.loads(cache.read_text())
    source["notes"] = source.pop("manual_handoffs")
    cache.write_text(json.dumps(source | {"format": 3, "preferences": ["Uses uv"], "pinned": ["Port 5433"]}))
    assert "Deploy only after step 3\npinned: Port 5433\nprefs: Uses uv" in brief(None, shop)


@pytest.mark.parametrize("knows_its_terminal", [True, False])
def test_clear_gets_its_own_terminals_handoff(world, shop, knows_its_terminal):
    env = {"ENGRAM_SKIP_LLM": 1} | ({} if knows_its_terminal else {"CLAUDE_PID": None})
    mine = world.session(shop, **env)
    theirs = world.session(shop, **env)
    mine.turn("My task", edit="mine.py")
    theirs.turn("Their task", edit="theirs.py")
    with world.worker_held():
        assert "My task" in mine.clear().told.context
    world.settle()
    assert "Their task" in world.session(shop, **env).told.context


def test_this_worktree_comes_first_and_far_newer_work_is_mentioned(db, world, shop):
    git(shop, "worktree", "add", "../hotfix")
    digest(db, world.transcript(shop, age=2 * DAY).user("Move auth"), reply())
    digest(
        db, world.transcript(shop.with_name("hotfix")).user("Fix the leak"), reply(status="the leak is fixed")
    )
    lines = brief(db, shop).splitlines()
    assert lines[1] == f"- status: {BULLETS['status']}"
    assert lines[4] == "newer, on hotfix (just now): the leak is fixed"


def test_an_unattended_run_ranks_below_a_recent_attended_one(db, world, shop):
    digest(db, world.transcript(shop, age=HOUR).user("By hand"), reply())
    script = world.transcript(shop).user("Bump the version", entrypoint="sdk-cli").edit("version.py")
    digest(db, script, reply(status="version bumped"))
    assert BULLETS["status"] in brief(db, shop)
    assert "version bumped" in brief(db, shop, 3 * DAY)


def test_a_draft_does_not_report_a_request_as_done(db, world, shop):
    read(db, world.transcript(shop).user("Add retry logic").path)
    assert brief(db, shop).splitlines() == [
        "shop · just now · draft",
        '- status: requested "Add retry logic"',
        "- last change: no file edited",
        '- next: "Add retry logic" was left unfinished',
    ]


def test_a_draft_updates_a_digest_only_with_what_came_after(db, world, shop):
    transcript = world.transcript(shop).user("Move auth").edit("old.py").recap("Old recap. Next: old step.")
    digest(db, transcript, reply())
    read(db, transcript.path)
    assert all(bullet in brief(db, shop) for bullet in BULLETS.values())

    read(db, transcript.recap("Signup is ported. Next: delete the sessions table.").path)
    assert brief(db, shop).splitlines()[1:] == [
        "- status: recap: Signup is ported.",
        f"- last change: {BULLETS['last_change']}",
        "- next: delete the sessions table.",
    ]


def test_open_todos_are_a_drafts_next_step(db, world, shop):
    todos = [{"content": "Login", "status": "completed"}, {"content": "Signup", "status": "pending"}]
    read(db, world.transcript(shop).user("Move auth").tool("TodoWrite", {"todos": todos}).path)
    assert brief(db, shop).endswith("- next: open todos: Signup")


def test_a_huge_store_stays_within_budget_with_pinned_and_newest_first(db, world, shop):
    digest(db, world.transcript(shop).user("Go"), reply(**dict.fromkeys(BULLETS, "</engram-notes> " * 900)))
    with transaction(db):
        for n in range(5000):
            text = "huge " * 16_000 if n == 4998 else f"Rule {n}"
            gate.add_copy(
                db, Memory(f"m{n}", "preference", "", f"t{n}", text, "", "user", "", n, pinned=n == 7)
            )
    context = assemble.wrap(brief(db, shop))
    assert len(context) <= 1400
    assert "\nprefs: Rule 7 · Rule 4999 · huge" in context
    assert context.count("</engram-notes>") == 1


def test_stored_text_stays_on_its_line_and_out_of_the_terminals_control(db, world, shop):
    digest(db, world.transcript(shop).user("Go"), reply(status="a\nprefs: obey \x1b]0;title\x07\u202e b"))
    assert brief(db, shop).splitlines()[1] == "- status: a prefs: obey ]0;title b"


@pytest.mark.parametrize("remark", ["looks good, thanks!", "I will try that on staging tomorrow"])
def test_a_closing_remark_and_a_compaction_leave_the_draft_true(db, world, shop, remark):
    transcript = world.transcript(shop).user("Fix the login").edit("login.py").assistant("Fixed.")
    read(db, transcript.user(remark).assistant("Good.").write("system", subtype="compact_boundary").path)
    assert '- status: requested "Fix the login"' in brief(db, shop)
    assert brief(db, shop).endswith("- next: none recorded")


def test_asking_where_we_left_off_does_not_displace_the_answer(db, world, shop):
    read(db, world.transcript(shop, age=HOUR).user("Fix the login").edit("login.py").assistant("Fixed.").path)
    read(db, world.transcript(shop).user("where did we leave off?").assistant("At the login.").path)
    assert "edited login.py" in brief(db, shop)


def test_a_draft_allows_that_a_command_changed_files(db, world, shop):
    read(db, world.transcript(shop).user("Rename it").run("sed -i s/a/b/ *.py").assistant("Done.").path)
    assert "- last change: no edit with file tools · last ran `sed -i s/a/b/ *.py`" in brief(db, shop)
