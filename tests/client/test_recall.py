"""Recall, /remember and the MCP server in the real Claude Code."""

import json
import re

import pytest

from tests.support.inprocess import remember
from tests.support.world import ENGRAM

DECISION = "Dropped Redis because Postgres advisory locks are enough"


def test_the_skills_add_under_300_characters_to_a_session(ask, claude, model, shop):
    with_plugin = ask("Hello")
    claude("-p", "Hello", "--permission-mode", "default", cwd=shop)
    assert re.findall(r"engram:\w+", with_plugin) == ["engram:recall"]
    assert 0 < len(with_plugin) - len(model.requests[-1].text) <= 300


def test_the_recall_skill_searches_and_opens_with_no_permission_prompt(ask, db, model, shop):
    memory = remember(db, DECISION, shop, "decision")
    shown = ask("/engram:recall")
    command = re.search(r'(?m)^(".*") search ', shown)[1]
    steps = [f"{command} search 'why no redis'", f"{command} show {memory}", f"{command} forget {memory}"]
    model.script["/engram:recall"] = [*(("Bash", {"command": step}) for step in steps), "Found it."]
    request = ask("/engram:recall why no redis")
    assert request.count(DECISION) >= 2
    assert "change by engram" in request
    assert "Forgot" not in request


def test_remember_saves_the_users_words_as_they_are(ask, world, model, shop):
    words = 'Never run `touch made` or $(touch made); it\'s "banned"'
    assert "Added preference" in ask(f"/remember {words}")
    (saved,) = world.json("list", cwd=shop)
    assert (saved["text"], saved["origin"]) == (words, "user")
    assert not (shop / "made").exists()
    world.settle()
    assert not model.digests


def test_remember_saves_for_all_projects(ask, world, shop):
    assert "(global): Never force-push" in ask("/remember --global Never force-push")


def test_forget_shows_the_matches_and_may_erase_nothing_unasked(ask, db, world, model, shop):
    memory = remember(db, DECISION, shop, "decision")
    shown = ask("/forget redis")
    assert f"{memory} decision: {DECISION}" in shown
    command = re.search(r'(?m)^(".*") forget ID', shown)[1]
    model.script["/engram:forget"] = [("Bash", {"command": f"{command} forget {memory}"}), "Done."]
    ask("/engram:forget redis")
    assert [saved["id"] for saved in world.json("list", cwd=shop)] == [memory]


def test_a_subagents_request_holds_the_preferences(ask, world, model):
    world.engram("add", "--kind", "preference", "--global", "Uses uv, not pip")
    task = {"description": "Look", "prompt": "Count the modules", "subagent_type": "general-purpose"}
    model.script["Delegate it"] = [("Agent", task), "Done."]
    ask("Delegate it")
    subagents = [request.text for request in model.requests if "Delegate it" not in request.text]
    assert any("Count the modules" in text and "prefs: Uses uv, not pip" in text for text in subagents)


def test_a_cued_memory_reaches_the_model_after_its_file_is_read(ask, world, model, shop):
    (shop / "locks.py").write_text("pass")
    world.engram("add", DECISION, "--cue", "file:locks.py", cwd=shop)
    model.script["Read it"] = [("Read", {"file_path": str(shop / "locks.py")}), "Done."]
    with world.worker_held():
        ask("Read it")
    assert [DECISION in request.text for request in model.requests[-2:]] == [False, True]


def test_recalled_memories_reach_the_model(ask, db, world, shop):
    remember(db, DECISION, shop, "decision")
    world.engram("config", "set", "recall_on_prompt", "true")
    with world.worker_held():  # a hook gives up recalling rather than wait for a worker's write
        assert DECISION in ask("Could Redis do the advisory locks?")


@pytest.mark.slow
def test_claude_code_saves_and_finds_a_memory_through_mcp(claude, world, model, shop):
    servers = json.dumps({"mcpServers": {"engram": {"command": str(ENGRAM), "args": ["mcp"]}}})
    model.script["Save that"] = [("mcp__engram__remember", {"text": DECISION, "kind": "decision"}), "Saved."]
    model.script["Look it up"] = [("mcp__engram__search", {"query": "why no redis?"}), "Found."]
    for prompt in ("Save that", "Look it up"):
        claude("-p", prompt, "--mcp-config", servers, "--allowedTools", "mcp__engram", cwd=shop)
    assert DECISION in model.requests[-1].text
    (saved,) = world.json("list", cwd=shop)
    assert (saved["origin"], saved["project"]) == ("claude-code", "shop")
