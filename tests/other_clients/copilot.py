"""The real Copilot CLI: a pinned copy from npm that has no login, and can reach only the stub."""

import json
import os

from tests.other_clients.clients import _Client
from tests.support import pinned_client


class Copilot(_Client):
    name, package, version = "copilot", "@github/copilot", "1.0.102"
    program, config = "@github/copilot-*-*/copilot", ".copilot/settings.json"
    env = {  # noqa: RUF012
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": "{url}",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4.5",
    }

    def __init__(self, world, monkeypatch):
        """It hides the providers' variables from hooks, so the way to the digests' model is in files."""
        super().__init__(world, monkeypatch)
        unpacked = pinned_client.from_npm(self.package, self.version) / "unpacked"  # once for all tests
        unpacked.mkdir(exist_ok=True)
        (world.home / ".cache").mkdir(exist_ok=True)
        (world.home / ".cache/copilot").symlink_to(unpacked)
        if os.environ.get("ENGRAM_BACKEND") == "openai":
            world.engram("config", "set", "base_url", os.environ["OPENAI_BASE_URL"])
        else:
            key = {"ANTHROPIC_API_KEY": os.environ["ANTHROPIC_API_KEY"]}
            (world.home / ".claude/settings.json").write_text(json.dumps({"env": key}))

    def settings(self, url):
        return "{}"

    def ask(self, cwd, prompt, *flags):
        return self.run(cwd, "--allow-all-tools", "-p", prompt, *flags)

    def write(self, cwd, name):
        (cwd / name).parent.mkdir(exist_ok=True)
        return "create", {"path": str(cwd / name), "file_text": "x = 1\n"}

    def shell(self, command):
        return "bash", {"command": command, "description": "A command"}

    def delegate(self, task):
        given = {"name": "survey", "description": "A task", "prompt": task, "agent_type": "general-purpose"}
        return [("task", {**given, "mode": "sync"})]

    def mcp(self, tool, **arguments):
        return f"engram-{tool}", arguments
