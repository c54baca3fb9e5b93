"""What the makers' documentation or source says of agents that the tests cannot run, or not everywhere."""

import json
import shutil
import subprocess
import sys

import pytest

from engram_core import agents
from engram_core.agents import basic
from tests.support import released
from tests.support.wired import WiredSession, run_hook
from tests.support.world import ENGRAM

HAS_PROC = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


def test_a_prompt_in_cursor_uses_up_nothing(world, shop):
    released.run("setup", "cursor")
    world.engram("add", "The ledger is append-only", "--cue", "refund", "--cue", "command:make", cwd=shop)
    cursor = WiredSession(world, "cursor", shop)
    cursor.fire("start")
    world.settle()
    world.engram("sync", "init", world.home / "target")
    world.engram("note", "The staging database was reset", cwd=shop)
    world.settle()
    world.sql("UPDATE notes SET seen = 0")  # as if a sync had just brought it from another device
    world.sql("UPDATE sessions SET news = 1")

    assert cursor.reply("prompt", prompt="Add a refund") == {}
    assert world.sql("SELECT prompts_seen FROM sessions") == [(1,)]
    assert "append-only" in cursor.fire("tool", tool_input={"command": "make"})
    assert "staging database" in WiredSession(world, "cursor", shop).fire("start")


def told_by_antigravity(world, command=f"sh {ENGRAM} hook antigravity", cwd=None):
    turn = {"conversationId": "c", "invocationNum": 0, "workspacePaths": []}
    return run_hook(command, turn, cwd or world.home)["injectSteps"][0]["ephemeralMessage"]


def test_antigravity_without_a_workspace_gets_the_brief_of_the_folder_that_it_noted(world, shop):
    world.worked(shop, ENGRAM_SKIP_LLM=1)
    noted = world.home / ".gemini/antigravity-cli/cache/last_conversations.json"
    noted.parent.mkdir(parents=True)
    noted.write_text(json.dumps({str(shop.parent): "c", str(shop): "c", str(world.repo("blog-site")): "d"}))
    assert "JWT" in told_by_antigravity(world)


@HAS_PROC
def test_antigravity_without_a_note_gets_the_brief_of_the_folder_that_it_runs_in(world, shop):
    world.worked(shop, ENGRAM_SKIP_LLM=1)
    agy = world.home / "agy"
    agy.symlink_to(shutil.which("sh"))
    command = f"{agy} -c '(cd {world.home} && exec sh {ENGRAM} hook antigravity); true'"
    assert "JWT" in told_by_antigravity(world, command, cwd=shop)


def test_antigravity_in_no_known_folder_gets_the_global_preferences(world, shop):
    world.worked(shop, ENGRAM_SKIP_LLM=1)
    world.engram("add", "--kind", "preference", "--global", "Uses uv, not pip")
    told = told_by_antigravity(world, cwd=shop)
    assert "Uses uv, not pip" in told and "JWT" not in told


@pytest.mark.parametrize("has_cascade", [False, True])
def test_windsurf_is_wired_for_its_new_agent_and_for_the_old_one_if_that_is_there(home, has_cascade):
    devin = home / ".config/devin"
    cascade = home / ".codeium/windsurf"
    (cascade if has_cascade else devin).mkdir(parents=True)
    assert [row["agent"] for row in released.run("setup", "--yes")["agents"]] == ["windsurf"]
    assert "engram" in json.loads((devin / "mcp_config.json").read_text())["mcpServers"]
    assert "`resume`" in (devin / "AGENTS.md").read_text()
    assert (cascade / "mcp_config.json").exists() == has_cascade

    released.run("setup", "devin", "--remove")
    assert not [path for folder in (devin, cascade) for path in folder.rglob("*")]


@pytest.mark.skipif(not shutil.which("ps", path="/bin"), reason="needs ps")
@pytest.mark.parametrize("has_proc", [pytest.param(True, marks=HAS_PROC), False])
@pytest.mark.parametrize(
    ("arguments", "variables", "is_attended"),
    [
        (["--yolo", "-p", "Fix it"], {}, False),
        (["--prompt=Fix it"], {}, False),
        ([], {"CI": "true"}, False),
        (["-i", "Explain mkdir -p to me"], {}, True),
        ([], {}, True),
    ],
)
def test_geminis_scripted_run_is_unattended(home, monkeypatch, has_proc, arguments, variables, is_attended):
    if not has_proc:
        monkeypatch.setattr(basic, "PROCESSES", str(home / "no-proc"))
    waiting = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()", *arguments]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as gemini:
        gemini.stdout.readline()
        for name, value in {"ENGRAM_HOOK_PARENT": str(gemini.pid), **variables}.items():
            monkeypatch.setenv(name, value)
        event = agents.get("gemini").event({"hook_event_name": "AfterAgent", "session_id": "s"}, now=1)
    assert (event["attended"], event["pid"]) == (is_attended, gemini.pid)
