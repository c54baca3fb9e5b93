"""The plugin in the real Claude Code."""

import json
import subprocess

import pytest

from tests.support import isolation
from tests.support.model import BULLETS, preference, reply
from tests.support.pinned_client import Terminal, published_copy
from tests.support.world import files_under, git, wait_for

PROMPT = "Write the token module, and always use uv instead of pip"


@pytest.fixture
def scripted(model, shop):
    write = ("Write", {"file_path": str(shop / "tokens.py"), "content": "ROTATE = True\n"})
    model.script["Write the token module"] = [write, "Wrote tokens.py."]
    model.digest = reply(preference("Uses uv, not pip", "always use uv instead of pip"))


@pytest.mark.parametrize("manifest", [".", ".claude-plugin/plugin.json"])
def test_the_validator_passes_strictly(claude, tmp_path, manifest):
    assert "passed" in claude("plugin", "validate", "--strict", published_copy(tmp_path / "copy") / manifest)


def test_install_work_quit_and_the_next_session_knows(claude, world, model, shop, scripted, monkeypatch):
    """With nothing configured: the first session builds the environment with venv and pip."""
    monkeypatch.delenv("ENGRAM_PYTHON")
    for name, value in isolation.installer_env().items():
        monkeypatch.setenv(name, value)
    claude.install_from_git()
    starts = world.home / "starts"
    settings_path = world.home / ".claude/settings.json"
    own_hook = {"SessionStart": [{"hooks": [{"type": "command", "command": f"echo start >> {starts}"}]}]}
    settings_path.write_text(json.dumps({**json.loads(settings_path.read_text()), "hooks": own_hook}))
    (world.home / ".claude/CLAUDE.md").write_text("A rule from CLAUDE.md")

    claude("-p", PROMPT, "--allowedTools", "Write", cwd=shop)
    repository = files_under(shop)
    world.settle()

    (digest,) = model.digests
    assert PROMPT in digest.text
    assert set(digest.tools) - {"DeferredToolPlaceholder"} == {"StructuredOutput"}
    assert "A rule from CLAUDE.md" not in digest.text
    assert starts.read_text() == "start\n"
    assert len(list(world.home.glob(".claude/projects/*/*.jsonl"))) == 1
    assert len(list(world.home.glob(".claude/projects/*"))) == 1
    assert files_under(shop) == repository
    assert git(shop, "status", "--porcelain", "--ignored") == "?? tokens.py\n"

    claude("-p", "Where were we?", cwd=shop)
    world.settle()
    for text in (*BULLETS.values(), "prefs: Uses uv, not pip"):
        assert text in model.requests[-1].text
    assert len(model.digests) == 1
    status = json.loads(subprocess.check_output([world.data / "bin/engram", "status", "--json"]))
    assert (status["healthy"], status["pending_jobs"], status["calls_today"]) == (True, 0, 1)
    assert not list(world.home.glob(".claude/plugins/data/*/env-*/lib/*/*/claude_agent_sdk/_bundled/claude"))

    claude("-p", "/engram:status", cwd=shop)
    assert "1 of 50 model calls" in model.requests[-1].text


def test_compact_clear_and_resume_in_the_interactive_client(claude, world, model, shop, scripted):
    def next_request(terminal, prompt):
        terminal.type(prompt)
        return wait_for(lambda: [r for r in model.requests if r.tools and prompt in r.text])[0].text

    terminal = Terminal(world, shop)
    try:
        terminal.open("--allowedTools", "Write")
        terminal.type(PROMPT)
        terminal.wait_for("Wrote tokens.py.")
        world.settle()

        terminal.type("/compact")
        terminal.wait_for("Compacted")
        wait_for(lambda: model.digests)
        world.settle()
        after_compact = next_request(terminal, "Now the signup")
        assert BULLETS["status"] in after_compact
        assert "uncommitted: tokens.py" in after_compact
        wait_for(lambda: world.sql("SELECT 1 FROM facts WHERE request = 'Now the signup' AND reply = 'ok'"))

        model.digest = reply(status="signup is requested")
        model.may_answer.clear()
        terminal.type("/clear")
        terminal.wait_for("SessionStart:clear says: Engram: shop · main · just now · draft")
        assert 'requested "Now the signup"' in terminal.screen()
        model.may_answer.set()
        world.settle()
        assert "signup is requested" in next_request(terminal, "Carry on with it")

        model.digest = reply(status="carrying on after the clear")
        terminal.quit()
        world.settle()
        terminal.open("--continue")
        terminal.wait_for("SessionStart:resume says: Engram: shop · main")
        terminal.wait_for("- status: carrying on after the clear")
        assert len(model.digests) == 3
    finally:
        terminal.close()


@pytest.mark.slow
def test_a_plugin_folder_of_any_name_works(claude, world, model, shop, scripted, tmp_path):
    plugin = published_copy(tmp_path / "my plug'in é")
    claude("-p", PROMPT, "--allowedTools", "Write", "--plugin-dir", plugin, cwd=shop)
    world.settle()
    claude("-p", "/engram:status", "--plugin-dir", plugin, cwd=shop)
    assert "1 of 50 model calls" in model.requests[-1].text
