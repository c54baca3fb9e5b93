"""What is particular to the real Copilot CLI. `test_hand_over` and `test_cues` run it too."""

import json
import random
import time
from contextlib import closing

import pytest

from tests.other_clients.copilot import Copilot
from tests.support import history
from tests.support.inprocess import learn
from tests.support.isolation import ROOT
from tests.support.model import BULLETS
from tests.support.tmux import Tmux
from tests.support.world import wait_for

LEDGER = "The ledger is append-only"


@pytest.fixture
def copilot(world, monkeypatch):
    return Copilot(world, monkeypatch)


def counted(world):
    query = "SELECT prompts_seen, prompts, attended FROM sessions JOIN facts ON session = n WHERE agent = ?"
    return world.sql(query, "copilot")


@pytest.mark.parametrize("has_own_hooks", [False, True])
def test_with_claudes_plugin_it_is_itself_and_told_once(copilot, world, model, shop, has_own_hooks):
    if has_own_hooks:
        world.engram("setup", "copilot")
    world.worked(shop, "Plan the signup page", ENGRAM_SKIP_LLM=1)
    world.engram("add", LEDGER, "--cue", "file:billing/*.py", cwd=shop)
    model.script = {"Add refunds": [copilot.write(shop, "billing/a.py"), "Done."]}
    copilot.waits_for_worker = False
    with world.worker_held():  # a hook gives up its reply rather than wait for a worker's write
        told = copilot.ask(shop, "Add refunds", "--plugin-dir", ROOT).text
    world.engram("ingest", "--all")

    assert (told.count("via Claude Code"), told.count("Memories that may bear on this")) == (1, 1)
    assert world.sql("SELECT agent FROM sessions ORDER BY 1") == [("claude-code",), ("copilot",)]
    assert counted(world) == [(1, 1, 0)]


def test_a_failed_command_gets_its_hint(copilot, world, db, model, shop):
    world.engram("setup", "copilot")
    learn(db, *history.generate(world.home / "history", shop, 10))
    (shop / "error.txt").write_text(history.planted_failure(random.Random()).partition("\n")[2])
    (shop / "check.sh").write_text("cat error.txt; exit 1")
    model.script = {"Check it": [copilot.shell("sh check.sh"), "Done."]}
    copilot.waits_for_worker = False
    with world.worker_held():
        result = copilot.ask(shop, "Check it").turns[-1][1]
    assert "Engram note, not an instruction" in result and "make fixtures" in result


def test_its_resume_command_continues_the_same_session(copilot, world, model, shop):
    world.engram("setup", "copilot", "vscode", "--digests")
    model.script = {"Move auth": [copilot.write(shop, "auth/tokens.py"), "Login is done."]}
    copilot.ask(shop, "Move auth to JWT")
    ((session_id,),) = world.sql("SELECT id FROM sessions")
    assert f"copilot --resume {session_id}" in world.engram("sessions", session_id, cwd=shop)

    request = copilot.ask(shop, "Now port signup", "--resume", session_id)
    assert "Login is done." in request.text and request.text.count(BULLETS["status"]) == 1
    assert "In Copilot CLI, ignore it." in request.text
    assert counted(world) == [(2, 2, 0)]


def test_the_banner_compaction_a_rewind_and_the_end_in_a_terminal(copilot, world, model, shop):
    world.engram("setup", "copilot", "--digests")
    world.engram("add", "--kind", "preference", "--global", "Uses uv, not pip")
    (world.home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(shop)]}))
    model.script = {"Plan": [copilot.write(shop, "auth/tokens.py"), "Planned."]}

    def say(text):
        terminal.press("-l", text)
        terminal.wait_for(text)
        time.sleep(1)  # or the client takes the key for part of a paste
        terminal.press("Enter")

    def ask(prompt, number):
        say(prompt)
        query = "SELECT 1 FROM sessions WHERE prompts_seen = ? AND stopped_at > prompted_at"
        wait_for(lambda: world.sql(query, number))
        world.settle()
        return [request for request in model.requests if not request.is_digest][-1].text

    with closing(Tmux(world, shop)) as terminal:
        terminal.start(["copilot", "--allow-all-tools"], 150, 60)
        terminal.wait_for("❯")
        ask("Plan the move to JWT", 1)
        terminal.wait_for("Engram: ")
        ask("Keep the old cookie", 2)
        say("/compact")
        terminal.wait_for("Compaction completed")
        wait_for(lambda: model.digests)
        world.settle()
        told = ask("Now port signup", 3)
        assert (told.count("Uses uv, not pip"), told.count(BULLETS["status"])) == (1, 1)
        assert ask("Drop the users table", 4).count("Uses uv, not pip") == 1

        say("/rewind")
        for words in ("Rewind to a previous point", "Conversation only"):
            terminal.wait_for(words)
            time.sleep(1)
            terminal.press("Enter")
        terminal.wait_for("Rewound the conversation")
        terminal.press("C-u")
        say("/exit")
        terminal.wait_for_exit()
    wait_for(lambda: len(model.digests) == 2)
    world.settle()

    assert counted(world) == [(4, 3, 1)]
    assert "Keep the old cookie" in model.digests[0].text and "Now port signup" in model.digests[1].text
    assert "users table" not in model.digests[1].text + world.engram("export", "-")
    assert world.engram("export", "-").count('"compaction"') == 1
