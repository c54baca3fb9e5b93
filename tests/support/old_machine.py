"""A machine that runs the last release, until it is updated."""

import json
import subprocess

from tests.support import last_release
from tests.support.machines import Machine
from tests.support.world import changed_env


class UpdatableMachine(Machine):
    def __init__(self, folder, name):
        super().__init__(folder, name)
        self._release = last_release.unpack_into(folder / f"release-of-{name}")

    def update(self):
        self._release = None

    def __call__(self, *arguments):
        if self._release is None:
            return super().__call__(*arguments)
        command = ["sh", self._release / "scripts/engram", *arguments, "--json"]
        env = changed_env(self.env)
        return json.loads(subprocess.check_output(command, cwd=self.shop, env=env, stdin=subprocess.DEVNULL))
