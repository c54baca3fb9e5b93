"""Rules that hold for the project as a whole."""

import ast
import json
import os
import re
import shutil
import tomllib

from engram_core import __version__, settings
from engram_core.agents.claude_code import config
from engram_core.data_folder import users_folder
from tests.support.isolation import DUMMY_KEY, ROOT

ENTRY_POINTS = {"hooks", "worker", "cli", "mcp", "tui", "__main__"}
FEATURES = {
    "capture",
    "digest",
    "brief",
    "patterns",
    "wiki",
    "search",
    "memories",
    "transfer",
    "setup",
    "sync",
}
ADAPTERS = {"store", "agents", "llm"}


def layer(part):
    return 3 if part in ENTRY_POINTS else 2 if part in FEATURES else 1 if part in ADAPTERS else 0


def imports():
    """Pairs of the importing part of the package and the imported module."""
    for path in (ROOT / "engram_core").rglob("*.py"):
        part = path.relative_to(ROOT).with_suffix("").parts[1]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from ((part, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)


def test_imports_point_down_and_features_do_not_import_each_other():
    inside = {(part, name.split(".")[1]) for part, name in imports() if name.startswith("engram_core.")}
    assert [(a, b) for a, b in inside if layer(b) > layer(a) or (a != b and {a, b} <= FEATURES)] == []


def test_all_sql_is_in_the_store():
    theirs = ROOT / "engram_core/agents/opencode/storage.py"  # it reads OpenCode's database, not ours
    sources = set((ROOT / "engram_core").rglob("*.py")) - {theirs}
    assert {path.parent.name for path in sources if ".execute(" in path.read_text("utf-8")} == {"store"}


def test_the_plugin_and_the_package_have_one_version():
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__


def test_every_dependency_is_pinned_for_the_plugin():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = set(re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE))
    assert {re.match(r"[\w-]+", line)[0] for line in declared} <= pinned


def test_every_setting_is_documented():
    manual = (ROOT / "docs/settings.md").read_text("utf-8")
    assert [key for key in settings.KEYS if f"`{key}`" not in manual] == []


def test_a_test_cannot_reach_the_machines_own_claude(home):
    assert (shutil.which("claude"), config.find_client()) == (None, "")
    assert users_folder().path.startswith(str(home))
    for provider in ("ANTHROPIC", "OPENAI"):
        assert os.environ[f"{provider}_API_KEY"] == DUMMY_KEY
        assert os.environ[f"{provider}_BASE_URL"].startswith("http://127.0.0.1:")
    assert {"CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_OAUTH_TOKEN"}.isdisjoint(os.environ)
