"""The real Claude Code: a pinned copy from npm, never the one that is installed on the machine."""

import json
import os
import shutil
import subprocess
import time
from functools import cache

from engram_core.system import locks
from tests.support import isolation
from tests.support.isolation import ROOT
from tests.support.tmux import Tmux
from tests.support.world import changed_env, git

VERSION = "2.1.358"
OLDEST_VERSION = "2.1.169"  # that Engram supports
PLUGIN_URL = "https://git.example.invalid/engram.git"  # git is told to fetch it from a local folder


def executable(version=VERSION):
    folder = from_npm("@anthropic-ai/claude-code", version)
    return min(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude"))


@cache
def from_npm(name, version):
    folder = ROOT / ".cache" / f"{name.rpartition('/')[2]}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    lock = locks.acquire(str(folder / "install.lock"))
    try:
        if not (folder / "installed").exists():
            npm = isolation.require("npm")
            outside = {each: isolation.OUTSIDE[each] for each in ("PATH", "HOME")}  # for node and .npmrc
            package = f"{name}@{version}"
            command = [npm, "install", "--prefix", folder, "--ignore-scripts", "--no-audit", package]
            subprocess.run(command, env=isolation.installer_env() | outside, check=True, cwd=folder)
            (folder / "installed").touch()
    finally:
        os.close(lock)
    return folder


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


class Terminal(Tmux):
    """The interactive client."""

    def __init__(self, world, cwd):
        super().__init__(world, cwd)
        onboarded = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [isolation.DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(cwd): {"hasTrustDialogAccepted": True}},
        }
        (world.home / ".claude/.claude.json").write_text(json.dumps(onboarded))

    def open(self, *flags):
        self.start(["claude", "--plugin-dir", ROOT, *flags], 200, 100)
        self.wait_for("❯")

    def type(self, text):
        self.press("-l", text)
        self.wait_for(f"❯\N{NO-BREAK SPACE}{text}")
        self.press("Enter")

    def confirm(self, words):
        """Presses Enter until the dialog has gone, as one that has only just opened ignores keys."""
        while words in self.screen() and "enter to" in self.screen().lower():
            self.press("Enter")
            time.sleep(0.5)

    def quit(self):
        self.type("/exit")
        self.wait_for_exit()
