"""The slash commands in the real Claude Code: whatever words they get, and wherever a shell is restricted."""

import json
import re
import subprocess
import sys

import pytest

from tests.support import isolation, pinned_client
from tests.support.inprocess import remember
from tests.support.pinned_client import Terminal

AWKWARD = (
    "Never write !important, nor !`touch made`, $1 or $ARGUMENTS. Fence like this:\n"
    "```!\ntouch made\n```\nENGRAM_WORDS\ntouch made\n  and keep \\! and ${CLAUDE_PLUGIN_ROOT} é"
)
DECISION = "Dropped Redis because Postgres advisory locks are enough"
NO_SHELL = ("--settings", json.dumps({"disableSkillShellExecution": True}))
NO_HOOKS = ("--settings", json.dumps({"disableAllHooks": True}))


def texts(world, shop):
    return [memory["text"] for memory in world.json("list", cwd=shop)]


def assert_saved_once(world, shop):
    ((changes,),) = world.sql("SELECT count(*) FROM changes")
    world.engram("add", "--kind", "auto", "Another thing", cwd=shop)
    assert world.sql("SELECT count(*) FROM changes") == [(2 * changes,)]


@pytest.fixture
def sandbox(world):
    """The flags that switch Claude Code's own sandbox on."""
    if sys.platform != "linux":
        pytest.skip("it stages the sandbox of Linux")
    for program in ("bwrap", "socat"):
        (isolation.bin_dir(world.home) / program).symlink_to(isolation.require(program))
    if subprocess.run(["bwrap", "--ro-bind", "/", "/", "--unshare-net", "true"]).returncode:
        pytest.skip("this machine allows no sandbox")
    settings = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    return "--settings", json.dumps({"sandbox": settings})


@pytest.mark.parametrize("flags", [(), NO_SHELL], ids=["shell", "no shell"])
def test_remember_stores_the_words_exactly_and_once(ask, world, shop, flags):
    assert "and it succeeded. It printed:\nAdded " in ask(f"/remember {AWKWARD}", *flags)
    assert texts(world, shop) == [AWKWARD]
    assert_saved_once(world, shop)
    assert not (shop / "made").exists()


@pytest.mark.slow
def test_the_oldest_client_does_the_same(ask, world, shop):
    (link := isolation.bin_dir(world.home) / "claude").unlink()
    link.symlink_to(pinned_client.executable(pinned_client.OLDEST_VERSION))
    assert "and it succeeded. It printed:\nAdded " in ask(f"/remember {AWKWARD}", *NO_SHELL)
    assert texts(world, shop) == [AWKWARD]
    assert_saved_once(world, shop)


def test_a_refusal_is_told_as_one(ask, world, shop):
    world.engram("exclude", cwd=shop)
    assert re.search("and it FAILED. It printed:\n.* is excluded", ask("/remember Use uv"))


def test_without_hooks_nothing_claims_to_have_saved(ask, world, shop):
    request = ask("/remember Use uv", *NO_HOOKS)
    assert "It printed:" not in request
    assert "If there is no result, say that nothing was saved" in request
    assert texts(world, shop) == []


def test_without_hooks_the_model_may_run_what_only_reads(ask, db, model, shop):
    memory = remember(db, DECISION, shop, "decision")
    command = re.search(r"(?m)^(\".*\" forget --find) ", ask("/forget redis", *NO_HOOKS))[1]
    model.script["/engram:forget"] = [("Bash", {"command": f"{command} 'redis'"}), "Found it."]
    assert f"{memory} decision: {DECISION}" in ask("/forget redis", *NO_HOOKS)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("/engram:status", "model calls"),
        ("/engram:reflect", "No database mocks"),
        ("/engram:ingest", "Keep the conversation too?"),
        ("/engram:forget ``` !mocks", "preference: No database mocks"),
        ("/engram:patterns ``` !important", "No pattern here matches ``` !important."),
    ],
)
def test_the_others_need_no_shell_either(ask, db, shop, typed, printed):
    remember(db, "No database mocks", shop, "preference")
    assert printed in ask(typed, *NO_SHELL).partition("and it succeeded. It printed:")[2]


def test_a_long_result_can_be_read_whole(ask, db, model, shop):
    for number in range(30):
        for place in (shop, None):
            remember(db, f"Rule {number} {bool(place)}: " + f"word{number} " * 60, place, "preference")

    def read_it(request):
        saved = re.search(r"saved to: (\S+)", request.text)
        is_read = "Rule 0 False" in request.text
        return (
            ("Read", {"file_path": saved[1]}) if saved and not is_read and len(model.requests) < 3 else "ok"
        )

    model._next_step = read_it
    request = ask("/reflect")
    assert "Rule 0 False" not in model.requests[0].text
    assert "Rule 0 False" in request


def test_the_user_sees_what_was_saved_without_the_model(claude, world, shop):
    terminal = Terminal(world, shop)
    try:
        terminal.open()
        terminal.type("/remember Never write !important")
        terminal.wait_for("Engram: Added preference")
    finally:
        terminal.close()
    assert texts(world, shop) == ["Never write !important"]


def test_in_the_sandbox(ask, world, model, shop, sandbox):
    ask(f"/remember {DECISION}", *sandbox)
    (memory,) = world.json("list", cwd=shop)
    world.settle()

    command = re.search(r'(?m)^(".*") search ', ask("/engram:recall", *sandbox))[1]
    steps = [f"{command} search redis", f"{command} forget {memory['id']}"]
    model.script["/engram:recall"] = [*(("Bash", {"command": step}) for step in steps), "Done."]
    request = ask("/engram:recall", *sandbox, "--allowedTools", "Bash")
    assert DECISION in request
    assert "is read-only here" in request
    assert texts(world, shop) == [DECISION]

    assert f"Forgot {memory['id']}" in ask(f"/engram:forget --erase {memory['id']}", *sandbox)
    assert texts(world, shop) == []
    world.transcript(shop).user("Ask the walrus").assistant("Done.")
    ask("/engram:ingest --all --keep-conversation", *sandbox)
    assert world.sql("SELECT 1 FROM turns WHERE text = 'Ask the walrus'")
