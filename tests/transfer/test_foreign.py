"""claude-engram's database, and Markdown memories."""

import sqlite3
from contextlib import closing

import pytest

from engram_core.agents.common.slugs import slug_of
from engram_core.errors import EngramError
from engram_core.transfer import markdown
from tests.support.world import files_under

SCHEMA = """
    PRAGMA journal_mode = WAL; PRAGMA user_version = 2;
    CREATE TABLE memories (id INTEGER PRIMARY KEY, topic, content, durability, created_at, last_accessed,
        source_session, exposure_count);
    CREATE TABLE sessions (id INTEGER PRIMARY KEY, session_id, project, cwd, branch);
    CREATE TABLE facts (id INTEGER PRIMARY KEY, session_id, type, content, created_at);
"""
NOTE = """\
---
name: Test style
description: [WIP] How to test: with a real database
metadata:
  type: feedback
---

Never mock the café's database.
"""
INDEX = """\
# Memory

- [Test style](testing.md) — how to test

## Deploys
- Tuesdays only
  - never after four
- token=ghp_a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1
"""


def test_a_memory_db_in_use_is_read_whole_and_left_alone(world, shop, home):
    (home / "old").mkdir()
    with closing(sqlite3.connect(home / "old/memory.db", isolation_level=None)) as old:
        old.executescript(SCHEMA)
        old.execute("INSERT INTO sessions VALUES (1, 's', ?, NULL, 'main')", (slug_of(str(shop)),))
        old.execute("INSERT INTO facts VALUES (1, 's', 'decision', 'Took NATS', '2026-01-02 03:04:05')")
        for row in [
            ("packaging", "Uses uv", "durable"),
            ("ports", "Port is 80", "ephemeral"),
            (f"handoff_{slug_of(str(shop))}", "Was porting signup", "ephemeral"),
        ]:
            old.execute("INSERT INTO memories VALUES (NULL, ?, ?, ?, '2026-03-01 10:00:00', 0, 's', 3)", row)
        before = files_under(home / "old")
        assert world.json("import", home / "old/memory.db")["memories"] == 3
        assert world.json("import", home / "old/memory.db")["known"] == 4
        assert files_under(home / "old") == before

        listed = {m["text"]: (m["kind"], m["project"], m["time"][:16]) for m in world.json("list", cwd=shop)}
        assert listed == {
            "Uses uv": ("fact", None, "2026-03-01T10:00"),
            "Port is 80": ("fact", "shop", "2026-03-01T10:00"),
            "Took NATS": ("decision", "shop", "2026-01-02T03:04"),
        }
        assert [each["text"] for each in world.json("handoffs", cwd=shop)] == ["Was porting signup"]
        old.execute("UPDATE memories SET created_at = 'soon' WHERE id = 2")
        assert "memories row 2: 'soon' is not a time" in world.refusal("import", home / "old/memory.db")


def test_other_and_damaged_databases_are_refused(world, home):
    with closing(sqlite3.connect(home / "other.db")) as other:
        other.execute("CREATE TABLE things (name)")
    assert "not claude-engram's" in world.refusal("import", home / "other.db")
    (home / "other.db").write_bytes((home / "other.db").read_bytes()[:200])
    assert "is damaged" in world.refusal("import", home / "other.db")


def test_claude_codes_own_memories_go_to_their_project_and_follow_their_files(world, shop, home):
    folder = home / ".claude/projects" / slug_of(str(shop)) / "memory"
    folder.mkdir(parents=True)
    (folder / "testing.md").write_text(NOTE, "utf-8")
    (folder / "MEMORY.md").write_text(INDEX, "utf-8")

    def imported():
        world.engram("import", home / ".claude/projects")
        return {memory["text"].split("\n")[-1].strip(): memory for memory in world.json("list", cwd=shop)}

    (folder.parent / "tool-output.md").write_text("No memory")
    imported()
    world.engram("undo")
    first = imported()
    note = first["Never mock the café's database."]
    assert (note["kind"], note["topic"], note["tags"]) == ("fact", "test-style", ["feedback"])
    assert (len(first), first["- never after four"]["topic"]) == (3, "deploys")
    assert "ghp_a1a1" not in world.on_disk()

    world.engram("forget", first["- never after four"]["id"])
    (folder / "testing.md").write_text(NOTE.replace("Never", "Rarely"), "utf-8")
    second = imported()
    assert (len(second), second["Rarely mock the café's database."]["id"]) == (2, note["id"])

    (folder / "a.md").write_text("Fine")
    (folder / "z.md").write_text("---\ntags: [open\n---\nBroken")
    assert "z.md, line" in world.refusal("import", folder)
    assert len(world.json("list", cwd=shop)) == 2


@pytest.mark.parametrize(("name", "text"), [("note.md", NOTE), ("MEMORY.md", INDEX)])
def test_markdown_as_editors_save_it_is_the_same(home, name, text):
    def read(saved):
        (home / name).write_bytes(saved.encode())
        return [(note.text, note.topic, note.tags) for note in markdown.memories_in(home / name)]

    for saved in (
        "\ufeff" + text,
        "\n" + text.rstrip(),
        *(text.replace("\n", end) for end in ("\r\n", "\r", " \n")),
    ):
        assert read(saved) == read(text)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (NOTE.encode("cp1252"), "line 8: it is not UTF-8"),
        (NOTE.encode("utf-16"), "line 1: it is not UTF-8"),
        (b"---\nname: x\nno closing line", "no closing ---"),
        (b"x" * 100_001, "over the limit"),
        (b"---\ndescription: Long\n---\n" + b"x" * 99_999, "over the limit"),
    ],
    ids=["cp1252", "utf-16", "unclosed", "large", "large with its description"],
)
def test_other_markdown_is_refused_with_the_cause(home, saved, cause):
    (home / "note.md").write_bytes(saved)
    with pytest.raises(EngramError, match=cause):
        markdown.memories_in(home)
