"""The real Claude Code: a pinned copy from npm, never the one that is installed on the machine."""

import json
import os
import shutil
import subprocess
from functools import cache

from engram_core import locks
from tests.support import isolation
from tests.support.isolation import ROOT
from tests.support.world import changed_env, git, wait_for

VERSION = "2.1.358"
PLUGIN_URL = "https://git.example.invalid/engram.git"  # git is told to fetch it from a local folder


@cache
def executable():
    folder = ROOT / ".cache" / f"claude-code-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    lock = locks.acquire(str(folder / "install.lock"))
    try:
        if not (folder / "installed").exists():
            npm = isolation.require("npm")
            outside = {name: isolation.OUTSIDE[name] for name in ("PATH", "HOME")}  # for node and .npmrc
            package = f"@anthropic-ai/claude-code@{VERSION}"
            command = [npm, "install", "--prefix", folder, "--ignore-scripts", "--no-audit", package]
            subprocess.run(command, env=isolation.installer_env() | outside, check=True, cwd=folder)
            (folder / "installed").touch()
    finally:
        os.close(lock)
    return min(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude"))


def published_copy(folder):
    """The work tree as a git repository of its own, as users fetch it."""
    listed = git(
        ROOT, "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    )
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Release")
    return folder


class Client:
    def __init__(self, world):
        self.world = world

    def __call__(self, *arguments, cwd=None, **env):
        run = subprocess.run(
            ["claude", *map(str, arguments)],
            cwd=cwd,
            env=changed_env(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    def install_from_git(self):
        origin = published_copy(self.world.home.parent / "origin")
        git(origin, "config", "--global", f"url.{origin}.insteadOf", PLUGIN_URL)
        self("plugin", "marketplace", "add", PLUGIN_URL)
        self("plugin", "install", "engram@engram")
        return origin


class Terminal:
    """The interactive client, under a tmux server of its own."""

    def __init__(self, world, cwd):
        self._tmux = [isolation.require("tmux"), "-u", "-f", os.devnull, "-S", "tmux.sock"]
        self._home, self._cwd = world.home, cwd
        onboarded = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [isolation.DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(cwd): {"hasTrustDialogAccepted": True}},
        }
        (world.home / ".claude/.claude.json").write_text(json.dumps(onboarded))

    def _run(self, *arguments):
        return subprocess.run(
            [*self._tmux, *arguments], cwd=self._home, capture_output=True, encoding="utf-8"
        )

    def open(self, *flags):
        size = ["-x", "200", "-y", "100"]
        self._run(
            "new-session", "-d", *size, "-c", str(self._cwd), "claude", "--plugin-dir", str(ROOT), *flags
        )
        self.wait_for("❯")

    def screen(self):
        return self._run("capture-pane", "-p", "-J").stdout

    def wait_for(self, text):
        try:
            wait_for(lambda: text in self.screen())
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared on:\n{self.screen().strip()}") from None

    def type(self, text):
        self._run("send-keys", "-l", text)
        self.wait_for(f"❯\N{NO-BREAK SPACE}{text}")
        self._run("send-keys", "Enter")

    def quit(self):
        self.type("/exit")
        wait_for(lambda: self._run("has-session").returncode)

    def close(self):
        self._run("kill-server")
