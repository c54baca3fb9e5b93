"""Rules that hold for the project as a whole."""

import json
import os
import re
import shutil
import tomllib

from engram_core import __version__
from engram_core.agents.claude_code import config
from engram_core.data_folder import users_folder
from tests.support.isolation import DUMMY_KEY, ROOT


def test_the_plugin_and_the_package_have_one_version():
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__


def test_every_dependency_is_pinned_for_the_plugin():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = set(re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE))
    assert {re.match(r"[\w-]+", line)[0] for line in declared} <= pinned


def test_a_test_cannot_reach_the_machines_own_claude(home):
    assert (shutil.which("claude"), config.find_client()) == (None, "")
    assert users_folder().path.startswith(str(home))
    for provider in ("ANTHROPIC", "OPENAI"):
        assert os.environ[f"{provider}_API_KEY"] == DUMMY_KEY
        assert os.environ[f"{provider}_BASE_URL"].startswith("http://127.0.0.1:")
    assert {"CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_OAUTH_TOKEN"}.isdisjoint(os.environ)
