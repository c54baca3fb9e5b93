"""A program in a real terminal, under a tmux server of its own."""

import os
import subprocess

from tests.support import isolation
from tests.support.world import wait_for


class Tmux:
    def __init__(self, world, cwd):
        self._tmux = [isolation.require("tmux"), "-u", "-f", os.devnull, "-S", "tmux.sock"]
        self._home, self._cwd = world.home, cwd

    def _run(self, *arguments):
        command = [*self._tmux, *map(str, arguments)]
        return subprocess.run(command, cwd=self._home, capture_output=True, encoding="utf-8")

    def start(self, command, columns, lines):
        self._run("new-session", "-d", "-x", columns, "-y", lines, "-c", self._cwd, *command)

    def screen(self):
        return self._run("capture-pane", "-p", "-J").stdout

    def wait_for(self, text):
        try:
            wait_for(lambda: text in self.screen())
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared on:\n{self.screen().strip()}") from None

    def press(self, *keys):
        self._run("send-keys", *keys)

    def paste(self, text):
        self._run("set-buffer", text)
        self._run("paste-buffer", "-p")

    def wait_for_exit(self):
        wait_for(lambda: self._run("has-session").returncode)

    def close(self):
        self._run("kill-server")
