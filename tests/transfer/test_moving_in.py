"""Moving in from Engram (Go) and claude-mem. The tables have the columns that those tools give them."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from engram_core import limits
from engram_core.errors import TooLarge
from engram_core.transfer import engram_go
from tests.support.transcript import Transcript
from tests.support.world import files_under

GO_SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE sessions (id TEXT PRIMARY KEY, project TEXT NOT NULL, directory TEXT NOT NULL,
        started_at TEXT NOT NULL, ended_at TEXT, summary TEXT);
    CREATE TABLE observations (id INTEGER PRIMARY KEY, sync_id TEXT, session_id TEXT NOT NULL,
        type TEXT NOT NULL, title TEXT NOT NULL, content TEXT NOT NULL, tool_name TEXT, project TEXT,
        scope TEXT NOT NULL, topic_key TEXT, normalized_hash TEXT, revision_count INTEGER NOT NULL,
        duplicate_count INTEGER NOT NULL, last_seen_at TEXT, created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL, deleted_at TEXT);
    CREATE VIRTUAL TABLE observations_fts USING fts5(title, content, tool_name, type, project, topic_key,
        content = 'observations', content_rowid = 'id');
"""
MEM_SCHEMA = """
    CREATE TABLE sdk_sessions (id INTEGER PRIMARY KEY, content_session_id TEXT NOT NULL,
        memory_session_id TEXT, project TEXT NOT NULL, platform_source TEXT, user_prompt TEXT,
        started_at TEXT, started_at_epoch INTEGER, completed_at TEXT, completed_at_epoch INTEGER,
        status TEXT);
    CREATE TABLE observations (id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT NOT NULL,
        text TEXT, type TEXT NOT NULL, title TEXT, subtitle TEXT, facts TEXT, narrative TEXT, concepts TEXT,
        files_read TEXT, files_modified TEXT, prompt_number INTEGER, created_at TEXT,
        created_at_epoch INTEGER NOT NULL, discovery_tokens INTEGER, content_hash TEXT,
        merged_into_project TEXT, metadata TEXT);
    CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT NOT NULL,
        request TEXT, investigated TEXT, learned TEXT, completed TEXT, next_steps TEXT, files_read TEXT,
        files_edited TEXT, notes TEXT, prompt_number INTEGER, created_at TEXT,
        created_at_epoch INTEGER NOT NULL, merged_into_project TEXT);
"""
MARCH = "2026-03-01 10:00:00"
APRIL = "2026-04-01 10:00:00"
MARCH_IN_MILLISECONDS = 1772359200000
TOKEN = "ghp_" + "a1" * 18


def observation(number, title, content, **fields):
    return {
        "id": number,
        "sync_id": f"obs-{number}",
        "session_id": "s",
        "type": "decision",
        "title": title,
        "content": content,
        "project": "shop",
        "scope": "project",
        "revision_count": 1,
        "duplicate_count": 1,
        "created_at": MARCH,
        "updated_at": MARCH,
        **fields,
    }


def go_dump(directory):
    session = {"id": "s", "project": "shop", "directory": str(directory), "started_at": MARCH}
    return {
        "sessions": [session | {"summary": "Was porting signup"}],
        "observations": [
            observation(1, "Queue", "Took NATS", type="architecture", topic_key="queue"),
            observation(2, "Café", f"Fixed with {TOKEN}<private> by a hack</private>", type="bugfix"),
            observation(3, "Style", "Short functions", type="preference", scope="personal"),
            observation(4, "Port", "It is 80", deleted_at=APRIL),
        ],
    }


def write_database(path, schema, rows_by_table):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(schema)
        for table, rows in rows_by_table.items():
            for row in rows:
                values = ", ".join(f":{name}" for name in row)
                db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({values})", row)
    return path


def as_database(folder, dump):
    return write_database(folder / "engram.db", GO_SCHEMA, dump)


def as_export(folder, dump, start="", line_end="\n"):
    folder.mkdir(exist_ok=True)
    text = json.dumps({"version": "0.1.0", "exported_at": APRIL, **dump, "prompts": None}, indent=2)
    (folder / "engram-export.json").write_bytes((start + text.replace("\n", line_end)).encode())
    return folder / "engram-export.json"


def as_resaved_export(folder, dump):
    return as_export(folder, dump, start="\ufeff", line_end="\r\n")


def as_chunk(folder, dump, name="a3f8c1d2"):
    (folder / "chunks").mkdir(parents=True, exist_ok=True)
    chunk = folder / f"chunks/{name}.jsonl.gz"
    chunk.write_bytes(gzip.compress(json.dumps({"sessions": None, "prompts": None, **dump}).encode()))
    return chunk


def listed(world):
    memories = world.json("list", "--all-projects")
    return {each["text"]: (each["kind"], each["project"], each["time"][:16]) for each in memories}


@pytest.mark.parametrize("write", [as_database, as_export, as_resaved_export, as_chunk])
def test_each_form_of_engram_go_keeps_text_kind_project_and_time(world, shop, home, write):
    source = write(home / "old", go_dump(shop))
    before = files_under(home / "old")
    assert world.json("import", source)["memories"] == 3
    assert files_under(home / "old") == before
    assert listed(world) == {
        "Queue\n\nTook NATS": ("decision", "shop", "2026-03-01T10:00"),
        "Café\n\nFixed with [redacted]": ("bugfix", "shop", "2026-03-01T10:00"),
        "Style\n\nShort functions": ("fact", None, "2026-03-01T10:00"),
    }
    assert [each["text"] for each in world.json("handoffs", cwd=shop)] == ["Was porting signup"]

    for again in (source, as_database(home / "copy", go_dump(shop)).parent):
        repeated = world.json("import", again)
        assert (repeated["memories"], repeated["handoffs"], repeated["known"]) == (0, 0, 4)


def test_a_teammates_chunks_go_to_their_repository_and_the_last_version_counts(world, shop):
    folder = shop / ".engram"
    first = as_chunk(folder, go_dump("/Users/someone/shop"), name="ff")
    revised = observation(1, "Queue", "Took Kafka", revision_count=2, updated_at=APRIL)
    added = observation(5, "Cache", "None yet")
    changes = [
        {"entity": "observation", "entity_key": "obs-2", "op": "delete", "occurred_at": APRIL},
        {"entity": "observation", "entity_key": "obs-5", "op": "upsert", "payload": json.dumps(added)},
    ]
    as_chunk(folder, {"observations": [revised], "mutations": changes}, name="00")
    world.engram("import", folder)
    texts = {"Queue\n\nTook Kafka", "Cache\n\nNone yet", "Style\n\nShort functions"}
    assert {each["text"] for each in world.json("list", cwd=shop)} == texts
    assert listed(world)["Queue\n\nTook Kafka"][2] == "2026-04-01T10:00"

    world.engram("import", first)
    assert "Queue\n\nTook NATS" not in listed(world)


def test_a_project_without_a_folder_here_is_named_and_not_imported_twice(world, shop, home):
    source = as_export(home / "old", go_dump(""))
    assert "Found no folder here for shop" in world.run("import", source).stderr
    assert listed(world)["Queue\n\nTook NATS"][1] == "shop"
    world.engram("add", "Port is 80", cwd=shop)
    assert world.json("import", source, cwd=shop)["memories"] == 0


def test_what_was_forgotten_does_not_come_back(world, shop, home):
    source = as_database(home / "old", go_dump(shop))
    world.engram("import", source)
    world.engram("forget", world.json("search", "NATS", cwd=shop)[0]["id"])
    assert world.json("import", source)["memories"] == 0


def claude_mem(home, session_id="s", project="shop"):
    row = {"project": project, "created_at_epoch": MARCH_IN_MILLISECONDS}
    fix = {
        "type": "bugfix",
        "title": "Total rounded twice",
        "narrative": "Each line was rounded.",
        "facts": '["It is rounded once"]',
        "concepts": '["gotcha"]',
        "files_modified": '["cart.py"]',
        "files_read": "[]",
    }
    rows = {
        "sdk_sessions": [{"content_session_id": session_id, "project": project}],
        "observations": [
            row | fix,
            row | {"type": "feature", "text": "Coupons", "project": f"{project}/jwt"},
        ],
        "session_summaries": [row | {"request": "Fix the total", "next_steps": "Release"}],
    }
    return write_database(home / ".claude-mem/claude-mem.db", MEM_SCHEMA, rows)


def test_claude_mem_keeps_text_kind_project_and_time(world, shop, home):
    talk = Transcript(home / ".claude/projects/-shop", shop).user("Fix the total")
    source = claude_mem(home, talk.id)
    assert world.json("import", source.parent)["memories"] == 2
    fix = "Total rounded twice\n\nEach line was rounded.\n\n- It is rounded once"
    assert listed(world) == {
        fix: ("bugfix", "shop", "2026-03-01T10:00"),
        "Coupons": ("fact", "shop", "2026-03-01T10:00"),
    }
    (hit,) = world.json("search", "--file", "cart.py", "--tag", "gotcha", cwd=shop)
    assert hit["text"] == fix
    assert world.json("handoffs", cwd=shop)[0]["text"] == "Asked: Fix the total\nNext: Release"
    assert world.json("import", source)["known"] == 3


def test_a_name_finds_the_project_that_engram_knows(world, shop, home):
    world.engram("add", "Port is 80", cwd=shop)
    world.engram("import", claude_mem(home, project="Shop"))
    assert len(world.json("list", cwd=shop)) == 3


def test_an_excluded_repositorys_memories_are_left_out(world, shop, home):
    world.engram("exclude", cwd=shop)
    for source in (claude_mem(home), as_database(home / "old", go_dump(shop))):
        assert "from excluded projects" in world.run("import", source).stderr
    assert world.sql("SELECT text FROM memories UNION ALL SELECT text FROM handoffs") == []


def test_damaged_sources_change_nothing(world, shop, home):
    dump = go_dump(shop)
    as_chunk(home / "old", dump, name="whole")
    for source, cause in [
        (as_chunk(home / "old", dump), "unpacked"),
        (as_export(home / "x", dump), "not whole"),
    ]:
        source.write_bytes(source.read_bytes()[:-30])
        assert cause in world.refusal("import", source)
    assert "a3f8c1d2" in world.refusal("import", home / "old")
    dump["observations"][1]["created_at"] = "soon"
    assert "observations[1].created_at" in world.refusal("import", as_database(home / "old", dump))
    assert listed(world) == {}


def test_a_chunk_that_unpacks_past_the_limit_is_refused(home, monkeypatch):
    monkeypatch.setattr(limits, "FOREIGN_DOCUMENT", 100)
    with pytest.raises(TooLarge):
        engram_go.dump_of_file(as_chunk(home, go_dump("/shop")))


@pytest.mark.parametrize(
    ("content", "seems"),
    [
        (gzip.compress(b"notes", mtime=0), "a gzip archive"),
        (b"PK\x03\x04\x14\x00\xff", "a zip archive"),
        (b'{"sessionId": "s", "type": "user"}\n', "an agent's transcript; give it to"),
        (b'{\n "exportedAt": "", "observations": [], "sessions": []}', "an export of claude-mem"),
        (b'{\n "version": 1,\n "chunks": []}', "the manifest of Engram (Go)"),
        (b"[1, 2]", "other JSON"),
        (b"Notes on engram\n", "plain text"),
    ],
)
def test_another_file_is_named_for_what_it_seems_to_be(world, home, content, seems):
    (home / "file").write_bytes(content)
    assert f"seems to be {seems}" in world.refusal("import", home / "file")


def test_engrams_own_database_is_not_taken_for_its_namesakes(world):
    world.engram("add", "--global", "Port is 80")
    assert "a store of this Engram" in world.refusal("import", world.data / "engram.db")


def test_chunks_do_not_hide_the_database_beside_them(world, shop, home):
    as_database(home / ".engram", go_dump(shop))
    as_chunk(home / ".engram", {"observations": [observation(5, "Cache", "None yet")]})
    assert world.json("import", home / ".engram")["memories"] == 4


def test_a_compressed_log_does_not_make_a_folder_of_notes_engram_gos(world, shop):
    (shop / "notes").mkdir()
    (shop / "notes/style.md").write_text("- We indent with tabs\n")
    (shop / "notes/log.jsonl.gz").write_bytes(gzip.compress(b"{}\n{}\n"))
    assert world.json("import", shop / "notes", cwd=shop)["memories"] == 1


def test_claude_mems_rows_are_screened_one_by_one(world, home):
    own = world.transcript(world.repo("api")).user("Fix the login")
    clients = world.transcript(world.repo("client/api")).user("Fix the invoice")
    world.repo("client/billing")
    world.engram("exclude", cwd=home / "client")
    sessions = [
        {"content_session_id": session_id, "memory_session_id": name, "project": "api"}
        for name, session_id in (("own", own.id), ("client's", clients.id), ("gone", "no transcript"))
    ]
    row = {"project": "api", "type": "decision", "created_at_epoch": MARCH_IN_MILLISECONDS}
    clients_files = json.dumps([f"{home}/client/api/rates.py"])
    observations = [
        row | {"title": "Mine", "memory_session_id": "own"},
        row | {"title": "Of the client's session", "memory_session_id": "client's"},
        row | {"title": "Of the client's file", "memory_session_id": "own", "files_read": clients_files},
        row | {"title": "Perhaps the client's", "memory_session_id": "gone"},
        row | {"title": "Of the client's other repository", "project": "billing"},
    ]
    tables = {"sdk_sessions": sessions, "observations": observations}
    world.engram("import", write_database(home / "old/claude-mem.db", MEM_SCHEMA, tables))
    assert list(listed(world)) == ["Mine"]


def test_a_project_without_a_folder_is_offered_to_the_one_that_turns_up(world, shop, home):
    world.engram("import", as_database(home / "old", go_dump("")))
    world.worked(shop, ENGRAM_SKIP_LLM=1)
    (offer,) = {project["offer"]["id"] for project in world.json("projects")}
    world.engram("projects", "accept", offer)
    assert "Took NATS" in world.engram("list", cwd=shop)
