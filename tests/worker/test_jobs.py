"""Triggers, durability, the cap and routes."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from engram_core import paths
from engram_core.capture.sweep import sweep
from engram_core.data_folder import users_folder
from engram_core.store import jobs, opening
from engram_core.system import locks
from tests.support.isolation import endpoints
from tests.support.model import BULLETS, HttpError, StubModel, preference, reply
from tests.support.world import git, wait_for


def test_compaction_digests_and_the_session_gets_its_own_handoff_with_a_snapshot(world, model, shop):
    session = world.session(shop)
    session.prompt("Move auth to JWT")
    session.transcript.tool("TodoWrite", {"todos": [{"content": "Port signup", "status": "pending"}]})
    session.transcript.run("pytest", "Exit code 1\nE  AssertionError: token expired")
    (shop / "dirty.py").touch()
    session.fire("PreCompact", trigger="auto")
    world.settle()
    model.digest = reply(status="newer work in another terminal")
    world.remembered(shop)

    context = session.start("compact").context
    assert BULLETS["status"] in context
    assert "on main · uncommitted: dirty.py · todo: Port signup · last error: AssertionError" in context


def test_a_later_digest_reads_only_new_turns_beside_the_earlier_summary(world, model, shop):
    session = world.session(shop)
    session.turn("The first request")
    session.fire("PreCompact")
    world.settle()
    session.turn("The second request")
    session.transcript.recap("Porting signup. Next: run the tests.")
    session.end()
    world.settle()

    text = model.digests[1].text
    assert "The first request" not in text
    for part in ("The second request", BULLETS["status"], "[recap] Porting signup. Next: run the tests.\n"):
        assert part in text


def test_an_end_with_nothing_new_makes_no_second_call(world, model, shop):
    session = world.worked(shop)
    session.start("resume")
    session.end()
    world.settle()
    assert len(model.digests) == 1


def test_an_answer_written_after_the_stop_hook_is_read(world, shop):
    session = world.session(shop)
    session.prompt("Why is the build red?")
    session.fire("Stop")
    session.transcript.assistant("The lock file is stale.")
    world.settle()
    assert "The lock file is stale." in world.engram("brief", cwd=shop)


def test_greetings_and_one_off_scripts_cost_nothing_and_displace_nothing(world, model, shop):
    world.remembered(shop)
    for prompt, attended in (("hi there", 1), ("What does this repository do?", 0)):
        session = world.session(shop, CLAUDE_CODE_SESSION_ATTENDED=attended)
        session.turn(prompt)
        session.end()
    world.settle()
    assert not model.requests
    assert BULLETS["status"] in world.session(shop).told.context


def test_a_missing_transcript_is_not_retried(world, model, shop):
    session = world.session(shop)
    session.fire("UserPromptSubmit", prompt="Never written")
    session.end()
    world.settle()
    status = world.json("status")
    assert (status["healthy"], status["pending_jobs"], model.requests) == (True, 0, [])


def test_the_sweep_finishes_an_idle_session_and_leaves_an_active_one(world, shop, monkeypatch):
    world.session(shop).turn("Move auth to JWT")
    world.settle()
    now, db = time.time(), opening.connect(users_folder())
    for minutes, queued in ((29, 0), (31, 1)):
        monkeypatch.setattr(time, "time", lambda later=now + minutes * 60: later)
        sweep(db)
        assert world.sql("SELECT count(*) FROM jobs") == [(queued,)]


def test_thirty_hooks_at_once_on_a_new_store_lose_nothing(world, shop):
    def whole_session(number):
        session = world.session(shop, ENGRAM_SKIP_LLM=1)
        session.turn(f"Request {number}", edit=f"{number}.py")

    with ThreadPoolExecutor(30) as pool:
        list(pool.map(whole_session, range(30)))
    world.settle()
    listed = world.json("sessions", cwd=shop)
    assert [(s["prompts"], s["tools"]) for s in listed] == [(1, {"Edit": 1})] * 30
    assert world.sql("SELECT DISTINCT prompts_seen FROM sessions") == [(1,)]


def test_a_killed_workers_job_is_redone_once(world, model, shop):
    model.may_answer.clear()
    session = world.session(shop)
    session.turn("Move auth to JWT")
    session.end()
    wait_for(lambda: model.digests)
    os.kill(int(paths.read_text(users_folder().lock_path(locks.WORKER))), signal.SIGKILL)
    model.may_answer.set()
    world.settle()

    world.session(shop)
    world.settle()
    assert len(model.digests) == 2
    assert world.sql("SELECT count(*) FROM handoffs") == [(1,)]


def test_other_sessions_get_drafts_while_a_call_is_slow(world, model, shop):
    model.may_answer.clear()
    slow = world.session(shop)
    slow.turn("Move auth to JWT")
    slow.end()
    wait_for(lambda: model.digests)
    blog = world.repo("blog")
    world.session(blog).turn("Fix the feed", edit="feed.py")
    assert wait_for(lambda: "edited feed.py" in world.engram("brief", cwd=blog), 50)


def test_a_call_that_hangs_ends_at_the_deadline(world, model, shop):
    model.may_answer.clear()
    world.worked(shop, ENGRAM_DIGEST_TIMEOUT=1)
    status = world.json("status")
    assert "no answer within 1 s" in status["problems"][0]
    assert status["pending_jobs"] == 1


def test_a_failing_job_backs_off_is_parked_and_can_be_retried(world, model, shop):
    model.digest = lambda request: {"status": 1} if "Cursed" in request.text else reply()
    world.worked(shop, "Cursed work")
    world.worked(shop, "Other work")
    assert len(model.digests) == 2
    world.sql("UPDATE jobs SET attempts = ?", jobs.MOST_ATTEMPTS - 1)
    for _ in range(2):
        world.engram("digest")
    status = world.json("status")
    assert (len(model.digests), status["pending_jobs"], status["parked_jobs"]) == (3, 0, 1)
    assert "digest --retry" in world.session(shop).told.banner

    model.digest = reply()
    assert world.json("digest", "--retry")["digested"] == 1
    assert world.json("status")["healthy"]


def test_a_usage_limit_pauses_the_queue_and_costs_no_attempt(world, model, shop):
    model.digest = HttpError(429, "rate_limit_error", {"retry-after": 7200})
    world.worked(shop)
    second = world.worked(shop, "More work")
    assert len(model.digests) == 1
    assert "digests are paused until" in second.told.banner
    assert world.sql("SELECT attempts FROM jobs") == [(0,), (0,)]
    assert world.sql("SELECT until FROM pauses")[0][0] > time.time() + 7000

    model.digest = reply()
    assert world.json("digest")["digested"] == 2


def test_history_costs_nothing_until_asked_and_the_cap_holds_newest_first(world, model, shop):
    for days in (3, 1, 2):
        world.transcript(shop, age=days * 86400).user(f"Work from {days} days ago").edit("a.py")
    world.engram("ingest", "--all")
    world.session(shop)
    world.engram("digest")
    assert not model.requests

    world.engram("config", "set", "daily_calls", "2")
    report = world.json("digest", "--backfill", "3")
    world.engram("digest")
    assert ["1 days ago" in model.digests[0].text, "2 days ago" in model.digests[1].text] == [True, True]
    assert (len(model.digests), report["pending_jobs"]) == (2, 1)
    assert "cap of 2 model calls" in report["problems"][0]


def test_a_session_is_digested_only_through_its_own_route(world, model, shop):
    with StubModel() as employer:
        at_work = world.session(shop, **endpoints(employer.url))
        at_work.turn("The employer's business")
        world.settle()
        at_work.kill()
        world.worked(world.repo("blog"), "My own blog")
        assert employer.url in world.json("digest")["problems"][0]
        assert ["employer" in request.text for request in model.requests] == [False]

        world.session(shop, **endpoints(employer.url))
        world.settle()
        assert ["employer" in request.text for request in employer.requests] == [True]


def test_a_route_that_is_gone_can_be_replaced_by_asking(world, model, shop):
    world.worked(shop, **endpoints("http://user:gateway-key@127.0.0.1:0/gateway-key"))
    assert "gateway-key" not in world.on_disk()
    assert world.json("digest", "--reroute")["digested"] == 1


def test_a_sessions_model_goes_with_its_job(world, model, shop):
    session = world.session(shop, ENGRAM_MODEL="my-model")
    session.turn("Move auth to JWT")
    session.kill()
    world.engram("digest")
    assert model.digests[0].body["model"] == "my-model"
    assert "tools" not in model.digests[0].body


def test_a_worktree_that_is_gone_when_the_worker_runs_still_counts_for_its_project(world, shop):
    git(shop, "worktree", "add", "../hotfix")
    with world.worker_held():
        session = world.session(world.home / "hotfix")
        session.turn("Fix the leak", edit="pool.py")
        session.end()
        git(shop, "worktree", "remove", "../hotfix")
    world.settle()
    assert BULLETS["status"] in json.loads(world.engram("brief", "--json", cwd=shop))["brief"]


def test_commands_and_a_bare_ok_cost_nothing_and_displace_nothing(world, model, shop):
    worked = world.worked(shop)
    for session in (worked, world.session(shop)):
        session.transcript.user(
            "<command-message>s</command-message><command-name>/engram:status</command-name>"
        )
        session.transcript.assistant("Engram is healthy").user("<command-name>/release-notes</command-name>")
        session.end()
    idle = world.session(shop)
    idle.turn("ok")
    idle.end()
    world.settle()
    assert len(model.digests) == 1
    assert f"- status: {BULLETS['status']}\n" in world.session(shop).told.context


def test_work_that_goes_on_after_an_idle_sweep_is_digested_too(world, model, shop):
    session = world.session(shop)
    session.prompt("Migrate the database")
    world.settle()
    before_lunch = time.time() - 2000
    os.utime(session.transcript.path, (before_lunch, before_lunch))
    world.sql("UPDATE sessions SET seen_at = ?", before_lunch)
    assert world.json("digest")["digested"] == 1

    session.transcript.edit("late.py").assistant("Migrated.")
    session.fire("Stop")
    world.settle()
    session.terminal.kill()  # and nothing collects it
    world.engram("digest")
    assert "late.py" in model.digests[1].text


def test_an_interrupted_terminal_does_not_hide_a_killed_sessions_digest(world, shop):
    world.session(shop).prompt("Explain the build")
    killed = world.session(shop)
    killed.turn("Move auth to JWT", edit="auth/tokens.py")
    world.settle()
    killed.kill()
    following = world.session(shop)
    world.settle()
    assert BULLETS["status"] in following.prompt("Go on").context


def test_a_reply_is_discarded_when_a_memory_is_forgotten_during_the_call(world, model, shop):
    model.digest = reply(preference("Deploys on Tuesdays only", "auth to JWT"))
    world.remembered(shop)
    model.digest = lambda request: reply(handoff="Tuesdays" if "Tuesdays" in request.text else "Clean")
    model.may_answer.clear()
    session = world.session(shop)
    session.turn("Port the signup")
    session.end()
    wait_for(lambda: model.digests)
    world.engram("forget", world.json("list")[0]["id"])
    model.may_answer.set()
    world.settle()
    assert world.json("sessions", session.id)[0]["handoff"] == "Clean"
    assert "Tuesdays" not in world.on_disk()
