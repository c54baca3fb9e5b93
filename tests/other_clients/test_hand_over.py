"""Work passes between the real Claude Code and each other real client."""

import json
import subprocess
import time
from contextlib import closing

import pytest

from engram_core import agents
from tests.other_clients.clients import Codex, Gemini, OpenCode, OpenCode2
from tests.other_clients.copilot import Copilot
from tests.support.isolation import ROOT
from tests.support.model import BULLETS, reply
from tests.support.tmux import Tmux
from tests.support.world import ENGRAM, wait_for

EACH = pytest.mark.parametrize("kind", [Codex, Copilot, Gemini, OpenCode, OpenCode2])


def ask_claude(claude, model, shop, prompt):
    claude("-p", prompt, "--plugin-dir", ROOT, "--permission-mode", "acceptEdits", cwd=shop)
    claude.world.settle()
    return [request for request in model.requests if not request.is_digest][-1].text


def session_of(world, shop, name):
    (session,) = (each for each in world.json("sessions", cwd=shop) if each["agent"] == name)
    return session


@EACH
def test_each_carries_on_where_the_other_stopped(kind, claude, world, model, shop, monkeypatch):
    other, blog = kind(world, monkeypatch), world.repo("blog")
    world.engram("setup", other.name, "--digests")
    model.script = {
        "Move auth": [
            other.write(shop, "auth/tokens.py"),
            other.shell("sleep 8; cat missing.txt"),
            other.mcp("remember", text="Tokens live for an hour"),
            "Login is done.",
        ],
        "Port signup": [("Write", {"file_path": f"{blog}/signup.py", "content": "x"}), "Ported."],
    }
    other.ask(shop, "Move auth to JWT")
    session = session_of(world, shop, other.name)
    assert (session["prompts"], session["files"], session["errors"]) == (1, [f"{shop}/auth/tokens.py"], 1)
    assert [memory["origin"] for memory in world.json("list", cwd=shop)] == [other.name]
    (digest,) = model.digests
    assert (
        "[user] Move auth to JWT\n[tools] edited auth/tokens.py; FAILED `sleep 8; cat missing.txt`"
        in digest.text
    )

    told = ask_claude(claude, model, shop, "Where were we?")
    assert BULLETS["status"] in told and f"via {agents.get(other.name).label}" in told

    model.digest = reply(status="signup is ported")
    ask_claude(claude, model, blog, "Port signup")
    told = other.ask(blog, "Where were we?").text
    assert told.count("signup is ported") == 1 and "via Claude Code" in told


def test_codex_is_followed_by_watch_until_its_hooks_are_trusted(world, model, shop, monkeypatch):
    codex = Codex(world, monkeypatch)
    assert "trust" in world.engram("setup", "codex")
    model.script = {"Move auth": [codex.write(shop, "a.py"), "Done."]}
    with subprocess.Popen(["sh", ENGRAM, "watch", "--json"], stdout=subprocess.PIPE) as watch:
        try:
            assert json.loads(watch.stdout.readline())["event"] == "watching"
            codex.ask(shop, "Move auth to JWT", trusted=False)
            assert wait_for(lambda: "edited a.py" in world.engram("brief", cwd=shop))
        finally:
            watch.terminate()
    assert "trust" in world.json("status")["warnings"][-1]


@pytest.mark.parametrize(
    ("kind", "command", "ready", "compact", "leave"),
    [
        (Codex, ["codex", "--no-daemon"], "Ask Codex", "/compact", "/quit"),
        (Gemini, ["gemini"], "Type your message", "/compress", "/quit"),
        (OpenCode, ["opencode"], "Ask anything", "/compact", "/exit"),
    ],
)
def test_prompts_compaction_and_the_end_in_a_terminal(
    kind, command, ready, compact, leave, world, model, shop, monkeypatch
):
    other = kind(world, monkeypatch)
    world.engram("setup", other.name, "--digests")
    model.script = {"state_snapshot": ["<state_snapshot>So far</state_snapshot>"] * 3}
    model.script["Plan"] = [" ".join(f"step{n * n}" for n in range(3000))]

    def say(text):
        terminal.press("-l", text)
        terminal.wait_for(text)
        time.sleep(1)  # or the client takes the key for part of a paste
        terminal.press("Enter")

    def trust_is_chosen():
        terminal.press("Down")
        time.sleep(1)  # a key can be lost just after the menu is drawn
        return "\u203a 2. Trust all" in terminal.screen()

    def counted(prompts):
        return world.sql(
            "SELECT 1 FROM sessions WHERE prompts_seen = ? AND stopped_at > prompted_at", prompts
        )

    with closing(Tmux(world, shop)) as terminal:
        if kind is Codex:
            with (world.home / other.config).open("a") as config:
                config.write(f'\n[projects."{shop}"]\ntrust_level = "trusted"\n')
        terminal.start(command, 150, 45)
        if kind is Codex:
            terminal.wait_for("Trust all and continue")
            wait_for(trust_is_chosen)
            terminal.press("Enter")
            wait_for(lambda: not agents.get("codex").obstacle())
        terminal.wait_for(ready)
        for number, prompt in enumerate(["Plan the move to JWT", "Keep the old cookie"], 1):
            say(prompt)
            wait_for(lambda number=number: counted(number))
        say(compact)
        wait_for(lambda: model.digests)
        world.settle()
        say("Now port signup")
        wait_for(lambda: counted(3))
        say(leave)
        terminal.wait_for_exit()
    wait_for(lambda: len(model.digests) == 2)
    world.settle()
    session = session_of(world, shop, other.name)
    assert session["prompts"] == 3
    assert ["Keep the old cookie" in digest.text for digest in model.digests] == [True, False]
    assert "Now port signup" in model.digests[1].text
    assert world.engram("export", "-").count('"compaction"') == 1
