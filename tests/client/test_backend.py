"""The default backend: the real client, called through the Agent SDK."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support import isolation
from tests.support.model import BULLETS, HttpError, StubModel, reply
from tests.support.world import wait_for


def test_a_file_mention_is_not_expanded(claude, world, model, shop):
    (shop / ".env").write_text("CONTENT-OF-THE-FILE")
    world.worked(shop, f"Look at @{shop}/.env and @.env")
    assert f"@{shop}/.env" in model.digests[0].text
    assert "CONTENT-OF-THE-FILE" not in model.digests[0].text


def test_a_login_pays_before_a_stray_key(claude, world, model, shop):
    login = {"accessToken": "dummy-login", "expiresAt": 4e12, "scopes": ["user:inference"]}
    (world.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    world.worked(shop)
    assert "dummy-login" in str(model.digests[0].headers)
    assert isolation.DUMMY_KEY not in str(model.digests[0].headers)
    assert world.json("status")["payer"] == "Claude login"


def test_a_key_pays_when_it_is_the_only_credential(claude, world, model, shop):
    world.worked(shop)
    assert isolation.DUMMY_KEY in str(model.digests[0].headers)
    assert "sonnet" in model.digests[0].body["model"]
    assert world.json("status")["payer"] == "API key"


def test_an_endpoint_in_claudes_settings_reaches_the_call(claude, world, model, shop, monkeypatch):
    (world.home / ".claude/settings.json").write_text(json.dumps({"env": {"ANTHROPIC_BASE_URL": model.url}}))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:0")
    world.transcript(shop).user("Move auth to JWT").edit("a.py")
    world.engram("ingest", "--all")
    assert world.json("digest", "--backfill", "1")["digested"] == 1


def test_bedrock_reaches_the_call_with_an_alias_and_nothing_goes_elsewhere(claude, world, model, shop):
    bedrock = {"CLAUDE_CODE_USE_BEDROCK": 1, "CLAUDE_CODE_SKIP_BEDROCK_AUTH": 1, "AWS_REGION": "us-east-1"}
    with StubModel() as cloud:
        world.worked(shop, **bedrock, ANTHROPIC_BEDROCK_BASE_URL=cloud.url, AWS_EC2_METADATA_DISABLED="true")
    assert any(path.startswith("/model/") and "sonnet" in path for path in cloud.paths)
    assert model.paths == []


@pytest.mark.slow
def test_logged_out_and_then_fine(claude, world, model, shop):
    model.digest = HttpError(401, "authentication_error")
    world.worked(shop)
    world.engram("digest")
    assert "/login" in world.session(shop).told.banner
    assert world.run("doctor").returncode == 1
    assert world.sql("SELECT attempts FROM jobs") == [(0,)]

    model.digest = reply()
    world.engram("digest")
    assert BULLETS["status"] in world.engram("brief", cwd=shop)
    assert world.run("doctor").returncode == 0


def test_an_answer_in_prose_stores_nothing(claude, world, model, shop):
    model.digest = "I would rather CHATTERBOX."
    world.worked(shop)
    assert "no valid structured reply" in world.json("status")["problems"][0]
    assert "CHATTERBOX" not in world.on_disk()


@pytest.mark.slow
def test_the_deadline_ends_a_client_that_forks_and_ignores_signals(world, shop, monkeypatch):
    fake, pids = world.home / "claude", world.home / "pids"
    fake.write_text(f"#!/bin/sh\ntrap '' TERM INT HUP\nsleep 300 &\necho $$ $! >> {pids}\nwait\n")
    fake.chmod(0o755)
    bystander = world.terminal()
    world.worked(shop, ENGRAM_BACKEND="claude", ENGRAM_CLAUDE_PATH=fake, ENGRAM_DIGEST_TIMEOUT=18)
    assert wait_for(lambda: not any(map(is_running, map(int, pids.read_text().split()))))
    assert bystander.poll() is None


def is_running(pid):
    try:
        os.kill(pid, 0)
        return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False
