"""An MCP form in the real Claude Code."""

import json
import sys
import time

from tests.support.isolation import ROOT
from tests.support.pinned_client import Terminal
from tests.support.world import text_under, wait_for


def fill_in(terminal, text):
    """A dialog that has only just opened ignores keys."""
    while text not in terminal.screen():
        terminal.press("-l", text)
        time.sleep(1)
    terminal.press("Enter")
    time.sleep(0.5)


def test_an_answer_reaches_the_server_unchanged_and_the_digest_redacted(claude, world, model, shop):
    received = world.home / "received.json"
    arguments = [str(ROOT / "tests/support/form_server.py"), str(received)]
    servers = {"hosting": {"command": sys.executable, "args": arguments, "alwaysLoad": True}}
    (world.home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    model.script["Deploy it"] = [("mcp__hosting__deploy", {}), "Deployed."]

    terminal = Terminal(world, shop)
    try:
        terminal.open("--mcp-config", world.home / "mcp.json", "--allowedTools", "mcp__hosting__deploy")
        terminal.type("Deploy it")
        terminal.wait_for("Where should the shop be deployed?")
        time.sleep(1)
        fill_in(terminal, "frankfurt")
        fill_in(terminal, "swordfish")
        terminal.press("Enter")
        terminal.wait_for("Deployed.")
        terminal.quit()
    finally:
        terminal.close()

    assert json.loads(received.read_text())["content"] == {"region": "frankfurt", "passphrase": "swordfish"}
    assert "frankfurt" not in text_under(world.home / ".claude/projects")
    (digest,) = wait_for(lambda: model.digests)
    assert "Answer: Region: frankfurt; Passphrase: [redacted]" in digest.text
    assert "swordfish" not in digest.text + world.on_disk()
