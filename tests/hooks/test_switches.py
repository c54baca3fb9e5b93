"""Off means off, also later."""

import shutil

import pytest

from tests.support.model import BULLETS, HttpError, preference, reply
from tests.support.world import Session, git


def test_a_session_run_with_engram_off_is_never_read(world, model, shop):
    world.remembered(shop)
    session = world.worked(shop, "The quiet matter", ENGRAM_OFF=1)
    assert session.told.context == ""
    report = world.json("ingest", "--all")
    world.engram("digest", "--backfill", "5")
    assert [entry["reason"] for entry in report["skipped"]] == ["recorded with Engram off"]
    assert "quiet matter" not in world.on_disk()
    assert not model.requests


def test_off_before_any_database_exists(world, shop):
    world.worked(shop, "The quiet matter", ENGRAM_OFF="true")
    world.engram("ingest", "--all")
    assert world.json("sessions", "--all-projects") == []


def test_skip_llm_belongs_to_its_session_and_leaves_drafts(world, model, shop):
    world.worked(shop, ENGRAM_SKIP_LLM=1)
    world.engram("digest")
    assert not model.requests
    assert "edited auth/tokens.py" in world.session(shop).told.context
    assert world.json("status")["pending_jobs"] == 0


def test_the_banner_can_be_hidden(world, shop):
    world.remembered(shop)
    told = world.session(shop, ENGRAM_SHOW_BANNER=0).told
    assert BULLETS["status"] in told.context
    assert told.banner == ""


def test_excluding_drops_the_brief_and_queued_work_at_once(world, model, shop):
    model.digest = reply(preference("Uses uv", "auth to JWT"))
    world.remembered(shop)
    model.digest = HttpError(500)
    world.worked(shop, "Queued work")

    world.engram("exclude", shop)
    assert world.json("status")["pending_jobs"] == 0
    assert not list(world.data.glob("briefs/*"))
    assert world.worked(shop, "While excluded").told.context == ""
    assert world.engram("brief", cwd=shop) == ""

    world.engram("include", cwd=shop)
    world.engram("ingest", "--all")
    assert "Uses uv" in world.session(shop).told.context
    assert "While excluded" not in world.on_disk()
    assert len(model.digests) == 1


def test_excluding_a_folder_covers_the_projects_in_it(world, model):
    inner = world.repo("clients/acme")
    world.engram("exclude", inner.parent)
    world.worked(inner)
    assert not model.requests
    assert "inside the excluded" in world.refusal("include", inner)


def test_unreadable_settings_hold_the_work_and_say_so(world, model, shop):
    """They may hold the pattern that keeps something private."""
    world.data.mkdir()
    (world.data / "settings.json").write_text('{"redact_patterns": ["ACME",]}')
    session = world.worked(shop, "Work for ACME")
    assert "settings.json cannot be read" in session.told.banner
    assert not model.requests

    (world.data / "settings.json").write_text('{"redact_patterns": ["ACME"]}')
    world.engram("digest")
    assert "Work for [redacted]" in model.digests[0].text
    assert world.json("status")["healthy"]


def test_off_holds_in_settings_that_do_not_parse(world, model, shop):
    world.data.mkdir()
    (world.data / "settings.json").write_text('{"off": true,}')
    world.worked(shop)
    (world.data / "settings.json").unlink()
    assert world.json("digest")["digested"] == 0


def test_one_sessions_invalid_pattern_holds_up_no_other(world, model, shop):
    world.worked(shop, "The quiet matter", ENGRAM_REDACT_PATTERNS="*.corp.example")
    assert "left unread" in world.worked(shop, "Later work").told.banner
    assert ["Later work" in request.text for request in model.digests] == [True]
    assert "quiet matter" not in world.on_disk()


def test_a_worktree_is_excluded_with_the_folder_that_holds_its_repository(world, model):
    git(world.repo("clients/acme"), "worktree", "add", world.home / "elsewhere")
    world.engram("exclude", "clients")
    world.worked(world.home / "elsewhere")
    assert not model.requests


def test_a_fork_does_not_bring_in_a_session_that_ran_with_engram_off(world, model, shop):
    off = world.worked(shop, "The quiet matter", ENGRAM_OFF=1)
    fork = world.session(shop, source="fork")
    shutil.copy(off.transcript.path, fork.transcript.path)
    fork.turn("Carry on with the docs")
    fork.end()
    world.settle()
    assert "Carry on with the docs" in model.digests[0].text
    assert "quiet matter" not in model.digests[0].text + world.on_disk()


@pytest.mark.parametrize("earlier", ["imported", "skip_llm"])
def test_resuming_does_not_send_what_was_not_to_be_sent(world, model, shop, earlier):
    session = Session(world, shop, world.terminal(), 0, {"ENGRAM_SKIP_LLM": 1})
    session.transcript.user("Old work").edit("old.py")
    if earlier == "imported":
        world.engram("ingest", "--all")
    else:
        session.end()
    world.settle()
    session.env = {}
    session.start("resume")
    session.end()
    world.settle()
    assert not model.requests

    world.engram("digest", "--backfill", "1")
    assert "Old work" in model.digests[0].text
