"""Runs the commands that `engram setup` writes, as each agent runs them."""

import json
import subprocess

from engram_core import agents
from tests.support.other_transcripts import Chat, Conversation, Rollout
from tests.support.world import changed_env

HOOK_FILES = {"codex": ".codex/hooks.json", "gemini": ".gemini/settings.json", "cursor": ".cursor/hooks.json"}
TRANSCRIPT_WRITERS = {"codex": Rollout, "gemini": Chat, "cursor": Conversation}


def run_hook(command, payload, cwd=None, **env):
    """Returns the reply of a hook's command."""
    return json.loads(hook_output(command, payload, cwd, **env) or "{}")


def hook_output(command, payload, cwd=None, **env):
    """Runs a hook's command, checks that it succeeds without a word on stderr, and returns what it prints."""
    process = subprocess.run(
        ["sh", "-c", command],
        cwd=cwd,
        input=json.dumps(payload).encode(),
        env=changed_env(env),
        capture_output=True,
    )
    assert (process.returncode, process.stderr) == (0, b"")
    return process.stdout


class WiredSession:
    """A session of an agent that `engram setup` has wired."""

    def __init__(self, world, name, cwd):
        self.world = world
        self.name = name
        self.cwd = cwd
        self.transcript = TRANSCRIPT_WRITERS[name](world.home, cwd)

    def payload(self, kind, **fields):
        event_names = {kind: name for name, kind in agents.get(self.name).event_kinds.items()}
        if self.name == "cursor":
            session_fields = {
                "conversation_id": self.transcript.id,
                "workspace_roots": [str(self.cwd)],
                "cursor_version": "3",
            }
        else:
            session_fields = {
                "session_id": self.transcript.id,
                "cwd": str(self.cwd),
                "transcript_path": str(self.transcript.path),
            }
        return {"hook_event_name": event_names[kind], **session_fields, **fields}

    def reply(self, kind, **fields):
        """Runs the hook that `engram setup` wrote for the event."""
        payload = self.payload(kind, **fields)
        config = json.loads((self.world.home / HOOK_FILES[self.name]).read_text())
        entry = config["hooks"][payload["hook_event_name"]][0]
        if self.name == "cursor":  # it runs the user's hooks in its own folder
            folder = self.world.home / ".cursor"
            return run_hook(entry["command"], payload, folder, CLAUDE_PROJECT_DIR=self.cwd)
        return run_hook(entry["hooks"][0]["command"], payload, self.cwd)

    def fire(self, kind, **fields):
        """Returns what the model is told at the event."""
        output = self.reply(kind, **fields)
        if self.name == "cursor":
            return output.get("additional_context")
        return output.get("hookSpecificOutput", {}).get("additionalContext")

    def work(self, prompt="Move auth to JWT"):
        """Plays a whole session with one edit, and returns the brief that it started with."""
        context = self.fire("start")
        self.fire("prompt", prompt=prompt)
        self.transcript.user(prompt).edit("auth/tokens.py").assistant("Done.")
        self.fire("end")
        self.world.settle()
        return context
