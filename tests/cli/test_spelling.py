"""After a plugin-only install `engram` is not on the PATH. A message must name a command that runs."""

import re
import subprocess

import pytest

from tests.support import isolation
from tests.support.inprocess import remember
from tests.support.world import changed_env


def run(command, cwd, **env):
    return subprocess.check_output(["sh", "-c", command], cwd=cwd, env=changed_env(env), text=True)


@pytest.fixture
def more(world, shop, db):
    """Returns the command for what a new session's brief has left out."""
    for number in range(30):
        remember(db, f"Rule {number} is that " + f"word{number} " * 12, shop, "preference")
    world.engram("add", "--kind", "preference", "One more", cwd=shop)
    return lambda: re.search(r"\(more: (.*)\)", world.session(shop, ENGRAM_SKIP_LLM=1).told.context)[1]


def test_the_brief_before_and_after_there_is_a_launcher(world, shop, more):
    assert "Rule 7" in run(more(), shop)
    world.settle()
    assert more().startswith(f"{world.data}/bin/engram ")
    assert "Rule 7" in run(more(), shop)


def test_another_tools_engram_is_not_taken_for_ours(world, shop, more):
    other = isolation.bin_dir(world.home) / "engram"
    other.write_text("#!/bin/sh\necho another tool\n")
    other.chmod(0o755)
    assert "Rule 7" in run(more(), shop)
    world.settle()
    other.unlink()
    other.symlink_to(world.data / "bin/engram")
    assert more().startswith("engram ")


@pytest.mark.parametrize(
    "name", ["Ana's (work)", "$HOME 'a' !b", "long" * 60], ids=["quote", "dollar", "long"]
)
def test_a_data_folder_of_any_name(world, shop, name, monkeypatch):
    monkeypatch.setenv("ENGRAM_HOME", str(world.home / name))
    world.worked(shop, ENGRAM_SKIP_LLM=1)
    command = re.search(r"See `(.*)`", world.refusal("list", "--nonsense"))[1]
    assert "Usage: engram list" in run(command, shop, ENGRAM_HOME=None)


def test_help_and_the_wiki_say_what_to_type(world, shop, wiki):
    world.worked(shop, ENGRAM_SKIP_LLM=1)
    launcher = world.data / "bin/engram"
    for asked in ("--help", "help"):
        assert f"type: {launcher}\n" in world.engram(asked)
    world.engram("patterns", cwd=shop)
    assert any(f"type `{launcher}`" in page.read_text() for page in world.home.glob(".claude/patterns/*.md"))
