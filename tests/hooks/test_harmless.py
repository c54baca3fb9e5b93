"""Whatever happens, a hook exits 0, prints no noise and blocks nothing. `World.hook` asserts that."""

import sqlite3
from contextlib import closing

import pytest

from engram_core.data_folder import users_folder
from engram_core.store import event_files
from tests.support import isolation
from tests.support.model import BULLETS
from tests.support.world import HOOKS

START = b'{"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"}'


def test_the_events_that_are_registered():
    lifetime = {"SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"}
    forms = {"Elicitation", "ElicitationResult"}
    tools = {"PreToolUse", "PostToolUseFailure"}
    assert set(HOOKS) == {*lifetime, *forms, *tools, "SubagentStart", "UserPromptExpansion"}


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        START[:-9],
        b"[1]",
        b"null",
        b"\xff\xfe\x00",
        b'{"hook_event_name": "Novel", "session_id": "s"}',
        b'{"hook_event_name": ["Stop"], "session_id": {}}',
        pytest.param(b"[" * 200_000, id="deep"),
    ],
)
def test_bad_input_is_ignored(world, stdin):
    assert world.hook("UserPromptSubmit", stdin).context == ""
    assert event_files.spooled(users_folder()) == []


def test_a_deleted_plugin_folder(world):
    assert world.hook("UserPromptSubmit", START, CLAUDE_PLUGIN_ROOT=world.home / "gone").banner == ""


def test_a_data_folder_that_cannot_be_written(world):
    (world.home / "file").touch()
    assert world.hook("SessionStart", START, ENGRAM_HOME=world.home / "file/data").context == ""
    assert "writable folder" in world.refusal("list", ENGRAM_HOME=world.home / "file/data")


def test_with_no_usable_python_the_user_is_told_once(world):
    stub = isolation.bin_dir(world.home) / "python3"
    stub.unlink()
    stub.write_text("#!/bin/sh\necho 'Python was not found; install it from the Store' >&2; exit 49\n")
    stub.chmod(0o755)
    assert "Python 3.11 or later" in world.hook("SessionStart", START, ENGRAM_PYTHON=None).banner
    assert world.hook("SessionStart", START, ENGRAM_PYTHON=None).banner == ""
    assert "Python 3.11 or later" in world.refusal("status", ENGRAM_PYTHON=None)


def test_a_held_write_lock_costs_neither_the_brief_nor_the_session(world, model, shop):
    world.remembered(shop)
    with closing(sqlite3.connect(world.data / "engram.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        session = world.session(shop)
        session.turn("Port the signup", edit="signup.py")
        session.end()
        assert BULLETS["status"] in session.told.context
        assert len(event_files.spooled(users_folder())) == 4
    world.settle()
    assert "Port the signup" in model.digests[0].text
    assert event_files.spooled(users_folder()) == []


def test_a_hook_stores_no_text(world, shop):
    world.engram("status")
    with world.worker_held():
        session = world.session(shop)
        session.turn("a distinctive prompt", answer="a distinctive answer")
        assert session.id in world.on_disk()
        assert "distinctive" not in world.on_disk()


def test_only_the_start_prints(world, shop):
    world.remembered(shop)
    session = world.session(shop)
    for event in ("UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"):
        told = session.fire(event)
        assert (told.context, told.banner) == ("", "")


def test_a_task_notification_is_not_counted_as_a_prompt(world, shop):
    session = world.session(shop)
    session.prompt("<task-notification>done</task-notification>")
    session.prompt("A real one")
    world.settle()
    assert world.sql("SELECT prompts_seen FROM sessions") == [(1,)]


@pytest.mark.parametrize("locale", ["C", "en_US.ISO-8859-1"])
def test_any_folder_name_locale_and_text(world, model, locale):
    folder = world.repo("caf\u00e9 \"$(x)\" 'プロ'")
    model.digest = {**model.digest, "status": "認証を移行中 🎉"}
    world.worked(folder, "lone \ud83d surrogate, NUL \x00 and 日本語", LC_ALL=locale)
    assert "日本語" in model.digests[0].text
    assert "認証を移行中 🎉" in world.session(folder, LC_ALL=locale).told.context
    assert "認証を移行中 🎉" in world.engram("brief", cwd=folder, LC_ALL=locale)
