"""The commands that `engram setup` writes, run as each agent runs them."""

import asyncio
import json
import subprocess

import pytest
from mcp import Client, types

from engram_core import agents
from engram_core.agents.common.entries import Launch
from engram_core.mcp import server
from engram_core.memories.write import leave_handoff
from engram_core.redaction.redactor import Redactor
from tests.support import released
from tests.support.inprocess import read
from tests.support.model import BULLETS, preference, reply
from tests.support.other_transcripts import Chat, Conversation, Rollout
from tests.support.world import ENGRAM, HOOKS, ROOT, changed_env, wait_for

FILES = {"codex": ".codex/hooks.json", "gemini": ".gemini/settings.json", "cursor": ".cursor/hooks.json"}
KINDS = {"codex": Rollout, "gemini": Chat, "cursor": Conversation}


def run(command, payload, **env):
    done = subprocess.run(
        ["sh", "-c", command], input=json.dumps(payload).encode(), env=changed_env(env), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


def as_claudes_plugin(payload, **env):
    return run(HOOKS["Stop"][0]["hooks"][0]["command"], payload, CLAUDE_PLUGIN_ROOT=ROOT, **env)


class Wired:
    def __init__(self, world, name, cwd):
        self.world, self.name, self.cwd, self.transcript = world, name, cwd, KINDS[name](world.home, cwd)

    def payload(self, kind, **fields):
        event = next(name for name, each in agents.get(self.name).events if each == kind)
        if self.name == "cursor":
            own = {
                "conversation_id": self.transcript.id,
                "workspace_roots": [str(self.cwd)],
                "cursor_version": "3",
            }
        else:
            own = {
                "session_id": self.transcript.id,
                "cwd": str(self.cwd),
                "transcript_path": str(self.transcript.path),
            }
        return {"hook_event_name": event, **own, **fields}

    def fire(self, kind, **fields):
        """Returns what the model is told."""
        payload = self.payload(kind, **fields)
        entry = json.loads((self.world.home / FILES[self.name]).read_text())["hooks"][
            payload["hook_event_name"]
        ][0]
        printed = run(entry.get("hooks", [entry])[0]["command"], payload)
        return printed.get("additional_context") or printed.get("hookSpecificOutput", {}).get(
            "additionalContext"
        )

    def work(self, prompt="Move auth to JWT"):
        told = self.fire("start")
        self.fire("prompt", prompt=prompt)
        self.transcript.user(prompt).edit("auth/tokens.py").assistant("Done.")
        self.fire("end")
        self.world.settle()
        return told


@pytest.mark.parametrize("name", FILES)
def test_without_agreement_it_gets_the_brief_and_leaves_a_draft(world, model, shop, name):
    released.run("setup", name)
    world.worked(shop, "Plan the signup page", ENGRAM_SKIP_LLM=1)
    told = Wired(world, name, shop).work()
    assert "Plan the signup page" in told and "via Claude Code" in told
    brief = released.run("brief", "--project", shop)
    assert (
        f"via {agents.get(name).label} · draft" in brief["brief"] and "auth/tokens.py" in brief["last_change"]
    )
    assert "signup" in released.run("brief", "--agent", "claude", "--project", shop)["status"]
    status = released.run("status")
    (row,) = (each for each in status["agents"] if each["agent"] == name)
    assert (row["wired"], bool(row["last_captured"]), row["digests"]) == (True, True, False)
    assert (model.requests, status["pending_jobs"]) == ([], 0)


def test_an_agreement_holds_for_one_agent_and_one_route(world, model, shop, monkeypatch):
    released.run("setup", "codex", "gemini")
    Wired(world, "gemini", shop).work("Tidy the logs")
    released.run("setup", "codex", "--digests")
    model.digest = reply(preference("Uses uv", "always use uv"))
    Wired(world, "codex", shop).work("Move auth to JWT, and always use uv")
    assert [memory["origin"] for memory in released.run("list", "--project", shop)] == ["codex"]
    assert [each["origin"] for each in released.run("handoffs", "--project", shop)] == ["codex"]
    assert "gemini were left as drafts" in world.json("digest", "--backfill", 5)["problems"][0]

    monkeypatch.setenv("ENGRAM_BASE_URL", model.url + "/elsewhere")
    told = Wired(world, "codex", shop).work()
    assert BULLETS["status"] in told and "via" not in told
    assert len(model.requests) == 1
    assert any("which you have not agreed to" in text for text in released.run("status")["warnings"])
    assert world.json("digest", "--reroute", ENGRAM_BASE_URL=None)["digested"] == 1


def test_geminis_automatic_compression_and_codexs_subagents_are_no_events(world, shop):
    released.run("setup", "codex", "gemini")
    Wired(world, "gemini", shop).fire("compact", trigger="auto")
    Wired(world, "codex", shop).fire("prompt", agent_id="helper")
    assert world.sql("SELECT * FROM sessions") == [] and not (world.data / "spool").exists()


@pytest.mark.parametrize("has_own_hooks", [False, True])
def test_cursor_running_claudes_hooks_counts_once(world, shop, db, has_own_hooks):
    has_own_hooks and released.run("setup", "cursor")
    cursor = Wired(world, "cursor", shop)
    cursor.transcript.user("Move auth to JWT").edit("a.py")
    for kind in ("start", "prompt", "end"):
        as_claudes_plugin(cursor.payload(kind), CLAUDECODE=1, CURSOR_VERSION=3)
        has_own_hooks and cursor.fire(kind)
    world.settle()
    assert world.sql("SELECT agent, prompts_seen, prompts FROM sessions JOIN facts") == [("cursor", 1, 1)]


def test_vs_code_and_antigravity_get_the_brief(world, shop):
    released.run("setup", "antigravity")
    world.worked(shop, ENGRAM_SKIP_LLM=1, TERM_PROGRAM="vscode", CURSOR_TRACE_ID="1")
    for spelling in ({"session_id": "a", "timestamp": "2026-01-01"}, {"sessionId": "b"}):
        told = as_claudes_plugin({"hook_event_name": "SessionStart", "cwd": str(shop), **spelling})
        assert "via Claude Code" in told["hookSpecificOutput"]["additionalContext"]
    hooks = json.loads((world.home / ".gemini/config/hooks.json").read_text())
    command, turn = (
        hooks["engram"]["PreInvocation"][0]["command"],
        {"conversationId": "c", "workspacePaths": [str(shop)]},
    )
    assert "JWT" in run(command, {**turn, "invocationNum": 0})["injectSteps"][0]["ephemeralMessage"]
    assert run(command, {**turn, "invocationNum": 1}) == {}
    world.settle()
    seen = world.sql("SELECT agent, count(*) FROM sessions GROUP BY 1")
    assert seen == [("antigravity", 1), ("claude-code", 1), ("vscode", 2)]


def test_any_input_is_harmless_to_every_agent(world):
    for agent in agents.every():
        for payload in ([], {"hook_event_name": ["x"], "session_id": 1, "workspace_roots": [None]}):
            agent.leaves_transcripts and run(f"sh {ENGRAM} hook {agent.name}", payload)
    assert not (world.data / "engram.log").exists()


def test_watch_follows_a_session_that_has_no_hooks(world, model, shop):
    private = world.repo("private")
    released.run("exclude", private)
    with subprocess.Popen(["sh", ENGRAM, "watch", "--json"], stdout=subprocess.PIPE) as watch:
        try:
            assert json.loads(watch.stdout.readline())["event"] == "watching"
            Rollout(world.home, private).user("Keep this private")
            rollout = Rollout(world.home, shop).user("Move auth to JWT")
            assert json.loads(watch.stdout.readline())["text"] == f"Following Codex in {shop}."
            rollout.edit("a.py")
            assert wait_for(lambda: "edited a.py" in released.run("brief", "--project", shop)["brief"])
        finally:
            watch.terminate()
    assert (world.sql("SELECT count(*) FROM sessions"), model.requests) == ([(1,)], [])


@pytest.mark.parametrize(
    ("client", "name"),
    [("codex-mcp-client", "codex"), ("gemini-cli-mcp-client", "gemini"), ("zed", "zed"), ("piano", "piano")],
)
def test_an_mcp_client_is_known_by_its_agents_name(client, name):
    assert agents.behind_mcp_client(client) == name


def test_the_docs_have_a_row_for_each_agent_and_no_adapter_writes_outside_the_home(home):
    manual = (ROOT / "docs/agents.md").read_text("utf-8")
    for agent in agents.every():
        assert f"| {agent.label} (`{agent.name}`) |" in manual
        assert all(entry.path.startswith(str(home)) for entry in agent.wiring(Launch(("engram",))))


def test_an_editor_names_the_folder_and_picks_a_thread(db, home, shop):
    read(db, Rollout(home, shop).user("Move auth to JWT").edit("a.py").path)
    session = read(db, Chat(home, shop).user("Tidy the logs").edit("b.py").path)

    async def resume(**arguments):
        me = types.Implementation(name="gemini-cli-mcp-client", version="1")
        async with Client(server.build(""), client_info=me) as client:
            return (await client.call_tool("resume", arguments)).content[0].text

    assert "has no session" in asyncio.run(resume())
    latest, picked = (asyncio.run(resume(folder=str(shop), agent=agent)) for agent in ("", "Codex"))
    assert "Tidy the logs" in latest and "via" not in latest
    assert "JWT" in picked and "via Codex" in picked
    for agent in ("zed", "codex"):
        leave_handoff(db, f"Left by {agent}", session.project, "main", agent, Redactor())
    assert "handoff from Zed (just now): Left by zed" in asyncio.run(resume(folder=str(shop), agent="zed"))
    assert "absolute path" in asyncio.run(resume(folder="shop"))
