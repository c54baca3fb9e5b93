"""Copilot CLI's hooks, with the payloads and variables that 1.0.102 gives them."""

import json
import random

import pytest

from engram_core import agents
from engram_core.setup import wiring
from tests.support import history, released
from tests.support.copilot_events import Events
from tests.support.inprocess import learn
from tests.support.model import BULLETS
from tests.support.wired import hook_output
from tests.support.world import HOOKS, ROOT

LEDGER = "The ledger is append-only"


class Session:
    def __init__(self, world, cwd, **env):
        self.world = world
        self.events = Events(world.home, cwd)
        self.env = {"COPILOT_CLI": 1, "COPILOT_PROJECT_DIR": cwd, "CLAUDE_PROJECT_DIR": cwd, **env}

    def run(self, command, name, **fields):
        """Returns the lines that the hook prints, as one object."""
        payload = {"cwd": str(self.events.cwd), "timestamp": "2026-01-01T00:00:00Z", **fields}
        if name in ("postToolUse", "SubagentStart"):
            payload = {"sessionId": self.events.id, **payload}
        else:
            payload = {"hook_event_name": name, "session_id": self.events.id, **payload}
        self.world.settle()  # a hook gives up its reply rather than wait for a worker's write
        output = hook_output(command, payload, self.events.cwd, CLAUDE_PLUGIN_ROOT=ROOT, **self.env)
        return {key: value for line in output.splitlines() for key, value in json.loads(line).items()}

    def reply(self, name, **fields):
        config = json.loads((self.world.home / ".copilot/hooks/engram.json").read_text())
        return self.run(config["hooks"][name][0]["command"], name, **fields)

    def fire(self, name, **fields):
        """Returns what the model is told."""
        return self.reply(name, **fields).get("additionalContext", "")

    def fire_plugins(self, name, **fields):
        return self.run(HOOKS[name][0]["hooks"][0]["command"], name, **fields).get("additionalContext", "")

    def command_ends(self, command, output, code):
        result = {"textResultForLlm": f"{output}\n<shellId: 0 completed with exit code {code}>"}
        return self.fire("postToolUse", toolName="bash", toolArgs={"command": command}, toolResult=result)


@pytest.fixture
def copilot(world, shop):
    released.run("setup", "copilot")
    return Session(world, shop)


@pytest.mark.parametrize("has_agreed", [False, True])
def test_it_gets_the_brief_is_captured_and_is_digested_by_consent(world, model, shop, copilot, has_agreed):
    if has_agreed:
        released.run("setup", "copilot", "--digests")
    world.worked(shop, "Plan the signup page", ENGRAM_SKIP_LLM=1)
    reply = copilot.reply("SessionStart", source="new")
    assert "Plan the signup page" in reply["additionalContext"]
    assert reply["type"] == "progress" and "Plan the signup page" in reply["message"]

    copilot.fire("UserPromptSubmit", prompt="Move auth to JWT")
    copilot.events.user("Move auth to JWT").edit("auth/tokens.py").assistant("Done.")
    copilot.fire("SessionEnd", reason="user_exit")  # like the others, it names no transcript
    world.settle()
    brief = world.engram("brief", cwd=shop)
    assert "via Copilot CLI" in brief and "auth/tokens.py" in brief
    assert (BULLETS["status"] in brief, len(model.digests)) == (has_agreed, has_agreed)


@pytest.mark.parametrize("has_own_hooks", [False, True])
def test_running_claudes_plugin_it_is_itself_and_counts_once(world, shop, has_own_hooks):
    if has_own_hooks:
        released.run("setup", "copilot")
    world.engram("add", "--kind", "preference", "--global", "Uses uv, not pip")
    copilot = Session(world, shop, CLAUDECODE=1)  # as if Claude Code had started it
    told = ""
    for name in ("SessionStart", "UserPromptSubmit", "SubagentStart"):
        fields = {"agentName": "explore"} if name == "SubagentStart" else {"prompt": "Move auth"}
        told += copilot.fire_plugins(name, **fields)
        if has_own_hooks:
            told += copilot.fire(name, **fields)
    world.settle()
    assert told.count("Uses uv, not pip") == 2  # the session and its subagent
    assert world.sql("SELECT agent, prompts_seen FROM sessions") == [("copilot", 1)]


def test_claude_code_and_vs_code_are_not_taken_for_it(world, shop, copilot):
    world.session(shop, COPILOT_CLI=1, COPILOT_PROJECT_DIR=shop)
    vs_code = Session(world, shop, COPILOT_PROJECT_DIR=None)
    assert vs_code.reply("SessionStart") == {}
    vs_code.fire_plugins("SessionStart")
    world.settle()
    assert world.sql("SELECT agent FROM sessions ORDER BY 1") == [("claude-code",), ("vscode",)]


def test_what_no_one_typed_is_no_prompt(world, copilot):
    copilot.fire("UserPromptSubmit", prompt="Move auth")
    copilot.fire("UserPromptSubmit", prompt="<system_notification>\nAgent has finished")
    copilot.fire("UserPromptSubmit", prompt="You have not yet marked the task as complete using the tool.")
    subagent = {"session_id": "a1", "agent_id": "a1", "parent_agent_id": copilot.events.id}
    copilot.fire("UserPromptSubmit", prompt="Count the modules", **subagent)
    copilot.fire("Stop", **subagent)
    world.settle()
    assert world.sql("SELECT prompts_seen, stopped_at FROM sessions") == [(1, 0)]


@pytest.mark.parametrize(
    "tool_input",
    [{"path": "billing/a.py", "file_text": "x"}, "*** Begin Patch\n*** Add File: billing/a.py\n+x\n"],
)
def test_cues_reach_the_session_and_a_subagent_once_each(world, shop, copilot, tool_input):
    world.engram("add", LEDGER, "--cue", "file:billing/*.py", "--cue", "codebase", cwd=shop)
    copilot.fire("SessionStart")
    plan = (
        "[[PLAN]] I want to create an implementation plan. Please:\n1. Analyze the codebase\n\nMy request: "
    )
    assert copilot.fire("UserPromptSubmit", prompt=f"{plan}Add refunds") == ""
    for fields in ({}, {"session_id": "a1", "agent_id": "a1", "parent_agent_id": copilot.events.id}):
        told = [copilot.fire("PostToolUse", tool_input=tool_input, **fields) for _ in range(2)]
        assert LEDGER in told[0] and not told[1]


def test_a_failed_command_gets_a_hint_and_one_that_passed_starts_no_python(world, db, shop, copilot):
    learn(db, *history.generate(world.home / "history", shop, 10))
    error = history.planted_failure(random.Random()).partition("\n")[2]
    quoting = f"$(touch ran) `touch ran` \\n\nEND_OF_PAYLOAD\n{error}"
    assert copilot.command_ends("python3 app.py --fast", f"{error} with exit code 1", code=0) == ""
    assert "make fixtures" in copilot.command_ends("python3 app.py --fast", quoting, code=1)

    python = world.home / "python"
    python.write_text("#!/bin/sh\ncat >/dev/null; touch ran\n")
    python.chmod(0o755)
    copilot.env["ENGRAM_PYTHON"] = python
    for code in (0, 1):
        copilot.command_ends("make", "done", code)
        assert (shop / "ran").exists() == bool(code)


def test_the_prompt_after_a_compaction_brings_the_brief_again(world, copilot):
    world.engram("add", "--kind", "preference", "--global", "Uses uv, not pip")
    copilot.fire("SessionStart")
    copilot.events.user("Move auth to JWT").edit("auth/tokens.py").assistant("Done.")
    copilot.fire("PreCompact", trigger="auto")
    told = copilot.fire("UserPromptSubmit", prompt="Go on")
    assert "Uses uv, not pip" in told and "auth/tokens.py" in told
    assert copilot.fire("UserPromptSubmit", prompt="And on") == ""


def test_a_fork_does_not_bring_in_a_session_that_ran_with_engram_off(world, shop, copilot):
    Session(world, shop, ENGRAM_OFF=1).fire("SessionStart")
    copilot.events.user("Keep the swordfish private").edit("private.py")
    copilot.events.write("session.info", infoType="fork", message='Forked from "A" (1) as "A (fork)" (2).')
    copilot.fire("SessionStart", source="resume")
    copilot.events.user("Move auth to JWT").edit("auth/tokens.py")
    copilot.fire("SessionStart", source="resume")  # this time it is one
    copilot.fire("Stop")
    world.settle()
    assert "auth/tokens.py" in world.engram("brief", cwd=shop) and "swordfish" not in world.on_disk()


def test_vs_codes_instructions_are_no_sign_of_it_and_say_that_they_are_not_for_it(home):
    released.run("setup", "vscode")
    assert not wiring.is_installed(agents.get("copilot"))
    assert "In Copilot CLI, ignore it" in (home / ".copilot/instructions/engram.instructions.md").read_text()
