"""An import stores nothing that another tool learnt in an excluded repository."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from engram_core.agents.common.slugs import slug_of
from tests.support.world import git
from tests.transfer.test_foreign import SCHEMA

WORD = "zanzibar"  # said only in the excluded repository
REMOTE = "git@example.com:acme/client.git"


@pytest.fixture
def client(world):
    client = world.repo("code/client", remote=REMOTE)
    world.engram("exclude", client)
    return client


def auto_memory(world, folder, text):
    memory = world.home / ".claude/projects" / slug_of(str(folder)) / "memory"
    memory.mkdir(parents=True)
    (memory / "MEMORY.md").write_text(f"- {text}\n")
    (memory / "note.md").write_text(f"Remember: {text}\n")
    return world.home / ".claude/projects"


@pytest.mark.parametrize("way", ["itself", "subfolder", "gone subfolder", "worktree", "clone", "deleted"])
def test_its_auto_memory_is_left_out(world, client, way):
    folder = client
    if way == "worktree":
        folder = world.home / "elsewhere"
        git(client, "worktree", "add", folder)
    elif way == "clone":
        folder = world.repo("elsewhere", remote=REMOTE)
    elif way == "deleted":
        shutil.rmtree(client)
    elif way == "gone subfolder":
        folder = client / "src"
    elif way == "subfolder":
        folder = client / "src"
        folder.mkdir()
    auto_memory(world, folder, f"Deploys to {WORD}")
    auto_memory(world, world.repo("code/client-docs"), "Built with Sphinx")
    source = auto_memory(world, client.parent, "All code is here")
    assert world.json("import", source)["memories"] == 4
    assert WORD not in world.on_disk()


def test_no_flag_brings_it_in_but_include_does(world, shop, client):
    source = auto_memory(world, client, f"Deploys to {WORD}")
    assert "Left out 2 from excluded projects" in world.run("import", source, "--global").stderr
    world.run("import", source, "--project", shop)
    assert WORD not in world.on_disk()
    world.engram("include", client)
    assert world.json("import", source)["memories"] == 2


def test_its_markdown_files_are_left_out(world, shop, client):
    (client / "notes.md").write_text(f"Deploys to {WORD}")
    (client.parent / "link.md").symlink_to(client / "notes.md")
    (client.parent / "notes.md").write_text("All code is here")
    assert world.json("import", "../code", cwd=shop)["memories"] == 1
    assert WORD not in world.on_disk()


def test_its_rows_of_a_memory_db_are_left_out(world, shop, client, home):
    with closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as old:
        old.executescript(SCHEMA)
        for session, folder in [("s", shop), ("c", client)]:
            old.execute("INSERT INTO sessions VALUES (NULL, ?, ?, NULL, '')", (session, slug_of(str(folder))))
        old.execute("INSERT INTO facts VALUES (1, 'c', 'decision', ?, NULL)", (f"Took {WORD}",))
        for row in [
            ("packaging", "Uses uv", "durable", "s"),
            ("hosts", f"Deploys to {WORD}", "durable", "c"),
            ("ports", f"Port of {WORD}", "ephemeral", "c"),
            (f"handoff_{slug_of(str(client))}", f"Was porting {WORD}", "ephemeral", None),
        ]:
            old.execute("INSERT INTO memories VALUES (NULL, ?, ?, ?, NULL, 0, ?, 1)", row)
    assert world.json("import", home / "memory.db")["memories"] == 1
    assert WORD not in world.on_disk()
