"""The commands that `engram setup` writes, run as each agent runs them."""

import asyncio
import json
import subprocess

import pytest
from mcp import Client, types

from engram_core import agents
from engram_core.agents.common.entries import Launch
from engram_core.app.handoffs import set_handoff
from engram_core.mcp import server
from engram_core.model import policy
from engram_core.project import locate
from tests.support import released
from tests.support.inprocess import core_of, read
from tests.support.model import BULLETS, preference, reply
from tests.support.other_transcripts import Chat, Rollout
from tests.support.wired import HOOK_FILES, WiredSession, run_hook
from tests.support.world import ENGRAM, HOOKS, ROOT, wait_for


def as_claudes_plugin(payload, **env):
    command = HOOKS["Stop"][0]["hooks"][0]["command"]  # every event has the same one
    return run_hook(command, payload, CLAUDE_PLUGIN_ROOT=ROOT, **env)


@pytest.mark.parametrize("name", HOOK_FILES)
def test_without_agreement_it_gets_the_brief_and_leaves_a_draft(world, model, shop, name):
    released.run("setup", name)
    world.worked(shop, "Plan the signup page", ENGRAM_SKIP_LLM=1)
    context = WiredSession(world, name, shop).work()
    assert "Plan the signup page" in context and "via Claude Code" in context
    brief = released.run("brief", "--project", shop)
    assert f"via {agents.get(name).label} · draft" in brief["brief"]
    assert "auth/tokens.py" in brief["last_change"]
    assert "signup" in released.run("brief", "--agent", "claude", "--project", shop)["status"]
    status = released.run("status")
    (row,) = [row for row in status["agents"] if row["agent"] == name]
    assert (row["wired"], bool(row["last_captured"]), row["digests"]) == (True, True, False)
    assert (model.requests, status["pending_jobs"]) == ([], 0)


def test_an_agreement_holds_for_one_agent_and_one_route(world, model, shop, monkeypatch):
    released.run("setup", "codex", "gemini")
    WiredSession(world, "gemini", shop).work("Tidy the logs")
    released.run("setup", "codex", "--digests")
    model.digest = reply(preference("Uses uv", "always use uv"))
    WiredSession(world, "codex", shop).work("Move auth to JWT, and always use uv")
    assert [memory["origin"] for memory in released.run("list", "--project", shop)] == ["codex"]
    assert [handoff["origin"] for handoff in released.run("handoffs", "--project", shop)] == ["codex"]
    assert "gemini were left as drafts" in world.json("digest", "--backfill", 5)["problems"][0]

    monkeypatch.setenv("ENGRAM_BASE_URL", model.url + "/elsewhere")
    context = WiredSession(world, "codex", shop).work()
    assert BULLETS["status"] in context and "via" not in context
    assert len(model.requests) == 1
    assert any("which you have not agreed to" in text for text in released.run("status")["warnings"])
    assert world.json("digest", "--reroute", ENGRAM_BASE_URL=None)["digested"] == 1


def test_geminis_automatic_compression_and_codexs_subagents_are_no_events(world, shop):
    released.run("setup", "codex", "gemini")
    WiredSession(world, "gemini", shop).fire("compact", trigger="auto")
    WiredSession(world, "codex", shop).fire("prompt", agent_id="helper")
    assert world.sql("SELECT * FROM sessions") == [] and not (world.data / "spool").exists()


@pytest.mark.parametrize("has_own_hooks", [False, True])
def test_cursor_running_claudes_hooks_counts_once(world, shop, db, has_own_hooks):
    if has_own_hooks:
        released.run("setup", "cursor")
    cursor = WiredSession(world, "cursor", shop)
    cursor.transcript.user("Move auth to JWT").edit("a.py")
    for kind in ("start", "prompt", "end"):
        as_claudes_plugin(cursor.payload(kind), CLAUDECODE=1, CURSOR_VERSION=3)
        if has_own_hooks:
            cursor.fire(kind)
    world.settle()
    assert world.sql("SELECT agent, prompts_seen, prompts FROM sessions JOIN facts") == [("cursor", 1, 1)]


def test_vs_code_and_antigravity_get_the_brief(world, shop):
    released.run("setup", "antigravity")
    world.worked(shop, ENGRAM_SKIP_LLM=1, TERM_PROGRAM="vscode", CURSOR_TRACE_ID="1")
    for spelling in ({"session_id": "a", "timestamp": "2026-01-01"}, {"sessionId": "b"}):
        output = as_claudes_plugin({"hook_event_name": "SessionStart", "cwd": str(shop), **spelling})
        assert "via Claude Code" in output["hookSpecificOutput"]["additionalContext"]
    hooks = json.loads((world.home / ".gemini/config/hooks.json").read_text())
    command = hooks["engram"]["PreInvocation"][0]["command"]
    turn = {"conversationId": "c", "workspacePaths": [str(shop)]}
    assert "JWT" in run_hook(command, {**turn, "invocationNum": 0})["injectSteps"][0]["ephemeralMessage"]
    assert run_hook(command, {**turn, "invocationNum": 1}) == {}
    world.settle()
    seen = world.sql("SELECT agent, count(*) FROM sessions GROUP BY 1")
    assert seen == [("antigravity", 1), ("claude-code", 1), ("vscode", 2)]


def test_any_input_is_harmless_to_every_agent(world):
    for agent in agents.every():
        if not agent.leaves_transcripts:
            continue
        for payload in ([], {"hook_event_name": ["x"], "session_id": 1, "workspace_roots": [None]}):
            run_hook(f"sh {ENGRAM} hook {agent.name}", payload)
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
    read(db, Chat(home, shop).user("Tidy the logs").edit("b.py").path)

    async def resume(**arguments):
        me = types.Implementation(name="gemini-cli-mcp-client", version="1")
        async with Client(server.build(db.folder, None), client_info=me) as client:
            return (await client.call_tool("resume", arguments)).content[0].text

    assert "has no session" in asyncio.run(resume())
    latest = asyncio.run(resume(folder=str(shop), agent=""))
    picked = asyncio.run(resume(folder=str(shop), agent="Codex"))
    assert "Tidy the logs" in latest and "via" not in latest
    assert "JWT" in picked and "via Codex" in picked
    for agent in ("zed", "codex"):
        set_handoff(core_of(db), policy.agent(agent), locate(str(shop)), f"Left by {agent}")
    assert "handoff from Zed (just now): Left by zed" in asyncio.run(resume(folder=str(shop), agent="zed"))
    assert "absolute path" in asyncio.run(resume(folder="shop"))
