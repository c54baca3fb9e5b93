"""Endless, huge and mistyped input gets a quick refusal, under a cap on memory."""

import json
import os
import subprocess
import sys

import pytest

from engram_core.project import MARKER
from tests.support.world import ENGRAM, HOOKS, changed_env

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")


def capped(script, cwd=None, stdin=""):
    command = ["bash", "-c", f"ulimit -d {500 * 1024} -t 30; {script}"]
    env = changed_env({"CLAUDE_PLUGIN_ROOT": ENGRAM.parents[1], "ENGRAM_SKIP_LLM": 1})
    run = subprocess.run(command, cwd=cwd, env=env, input=stdin, capture_output=True, text=True, timeout=90)
    assert "MemoryError" not in run.stdout + run.stderr
    assert "Traceback" not in run.stderr
    return run


def make_huge(path):
    path.touch()
    os.truncate(path, 3 * 2**30)


def make_fifo(path):
    path.unlink(missing_ok=True)
    os.mkfifo(path)


def make_endless(path):
    path.unlink(missing_ok=True)
    path.symlink_to("/dev/zero")


UNFIT = pytest.mark.parametrize("spoil", [make_huge, make_fifo, make_endless])


def start_session(cwd):
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "source": "startup", "cwd": str(cwd)}
    run = capped(HOOKS["SessionStart"][0]["hooks"][0]["command"], cwd, json.dumps(payload))
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout


@pytest.mark.parametrize("command", ["patterns -", "add -", "handoff -"])
@pytest.mark.parametrize("source", ["(while echo y; do :; done)", "cat /dev/zero"])
def test_endless_stdin(world, shop, source, command):
    run = capped(f"{source} | {ENGRAM} {command}", shop)
    assert run.returncode == 1
    assert "over the limit" in run.stderr


def test_a_byte_order_mark_does_not_get_a_long_text_cut_short(world, shop):
    assert "over the limit" in world.refusal("handoff", "-", stdin="\ufeff" + "x" * 4001, cwd=shop)


def test_a_huge_mcp_line_is_refused_and_the_next_is_served(world, shop):
    lines = (
        """printf '{"method":"ping","params":{"x":"'; head -c 900M /dev/zero;"""
        """ echo '"},"jsonrpc":"2.0","id":7}'; echo '{"jsonrpc":"2.0","id":8,"method":"ping"}'; sleep 2"""
    )
    refused, served = map(json.loads, capped(f"({lines}) | {ENGRAM} mcp", shop).stdout.splitlines())
    assert (refused["id"], served["id"]) == (7, 8)
    assert "over the limit of 8 MiB" in refused["error"]["message"]


def test_an_endless_mcp_line_ends_the_server(world, shop):
    assert "over the limit of 8 MiB" in capped(f"{ENGRAM} mcp </dev/zero", shop).stdout


@UNFIT
def test_settings_that_cannot_be_read_count_as_off_and_say_so(world, db, shop, spoil):
    (world.data / "settings.json").write_text('{"off": true}')
    spoil(world.data / "settings.json")
    assert "settings.json" in capped(f"{ENGRAM} add Anything", shop).stderr
    assert "settings.json" in start_session(shop)
    (world.data / "settings.json").unlink()
    assert world.sql("SELECT id FROM sessions WHERE NOT off") == []


@pytest.mark.parametrize(
    ("saved", "is_off"),
    [
        (b'{"off": 1,}', True),
        (b"{off: 'true'}", True),
        (b'{"off": "yes"}', True),
        ('{"off": true}'.encode("utf-16"), True),
        (b'{"off": true, "x": ' + b"[" * 100_000, True),
        (b'{"off": false,}', False),
        (b'{"handoff": true,}', False),
    ],
    ids=range(7),
)
def test_malformed_settings_are_off_if_they_say_so(world, db, shop, saved, is_off):
    (world.data / "settings.json").write_bytes(saved)
    world.session(shop)
    world.settle()
    assert (world.sql("SELECT id FROM sessions WHERE NOT off") == []) == is_off


@UNFIT
@pytest.mark.parametrize("name", [MARKER, ".git/config", ".git/packed-refs", ".claude/settings.json"])
def test_a_file_of_the_project(world, db, shop, spoil, name):
    (shop / ".claude").mkdir()
    spoil(shop / name)
    start_session(shop)
    world.settle()
    assert world.sql("SELECT id FROM sessions") == [("s",)]
    assert capped(f"{ENGRAM} list", shop).returncode == 0


@UNFIT
@pytest.mark.parametrize(
    ("name", "command"),
    [("mcp-token", "mcp --http --port 0"), ("sync.json", "sync status"), ("../settings.json", "uninstall")],
)
def test_a_file_that_a_command_needs(world, db, shop, spoil, name, command):
    spoil(world.data / name)
    run = capped(f"{ENGRAM} {command}", shop)
    assert run.returncode == 1
    assert os.path.basename(name) in run.stderr


@UNFIT
def test_a_wiki_page(world, wiki, shop, spoil):
    world.engram("add", "Deploys are on Tuesdays", cwd=shop)
    world.engram("patterns", cwd=shop)
    for name in ("Global memories.md", "Patterns.base", "A note.md"):
        spoil(wiki / name)
    (wiki / "Engram.md").unlink()
    run = capped(f"{ENGRAM} patterns --rebuild", shop)
    assert run.returncode == 0
    assert "Global memories.md is left as it is" in run.stderr


@pytest.mark.parametrize(
    ("typed", "cause"), [(r"\bACME-[0-9]+\b", "backspace"), (r"\fACME", "form feed"), (r"ACME-\d+", "escape")]
)
def test_a_single_backslash_in_a_pattern(world, db, model, shop, typed, cause):
    settings = world.data / "settings.json"
    settings.write_text(f'{{"redact_patterns": ["{typed}"]}}')
    refusal = world.refusal("add", "See ACME-1234", cwd=shop)
    assert cause in refusal
    assert "each backslash doubled" in refusal
    assert "backslash" in world.refusal("config", "set", "redact_patterns", f'["{typed}"]')

    session = world.session(shop)
    assert cause in session.told.banner
    session.turn("Look at ACME-1234")
    session.end()
    world.settle()
    assert "ACME-1234" not in world.on_disk()
    assert not model.requests

    settings.write_text(json.dumps({"redact_patterns": [r"\bACME-\d+\b"]}))
    assert world.json("add", "See ACME-1234", cwd=shop)["text"] == "See [redacted]"


def test_adding_a_pattern_does_not_replace_those_that_cannot_be_read(world, db):
    (world.data / "settings.json").write_text(r'{"redact_patterns": ["\bACME"]}')
    assert "backslash" in world.refusal("config", "set", "redact_patterns", "--add", "other")
