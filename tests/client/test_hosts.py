"""Claude Code inside an app, such as Desktop or an editor: its credential is hidden, and it is on no PATH."""

import shutil
import subprocess
import sys

import pytest

from engram_core.agents.claude_code import config
from tests.support import isolation, pinned_client
from tests.support.credentials import configure, log_in, secrets_in
from tests.support.isolation import ROOT
from tests.support.model import StubModel

MANAGED = {"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": 1}
OWN_ENDPOINT = {"ANTHROPIC_BASE_URL": "https://api.anthropic.com", "ANTHROPIC_API_KEY": None}


def write_client(path, model):
    """A `claude` for which the stub stands in for Anthropic's own endpoint."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f'#!/bin/sh\nANTHROPIC_BASE_URL={model.url} exec "{pinned_client.executable()}" "$@"\n')
    path.chmod(0o755)


@pytest.fixture
def at_anthropic(claude, world, model):
    write_client(isolation.bin_dir(world.home) / "claude", model)


def test_the_stored_login_stands_in_and_the_user_is_told_once(at_anthropic, world, model, shop):
    log_in(world)
    with StubModel() as gateway:  # the session ignores these settings
        variables = {"ANTHROPIC_BASE_URL": gateway.url, "ANTHROPIC_AUTH_TOKEN": "secret-gateway"}
        configure(world, "user", env=variables, apiKeyHelper="echo secret-helper")
        world.worked(shop, **MANAGED, **OWN_ENDPOINT)
        assert (secrets_in(model.digests), gateway.requests) == ({"login"}, [])
    banners = [world.session(shop, ENGRAM_SKIP_LLM=1).told.banner for _ in range(2)]
    assert ["digests use the Claude login that is stored" in banner for banner in banners] == [True, False]


@pytest.mark.parametrize("host", [{}, pytest.param(MANAGED, marks=pytest.mark.slow)])
def test_with_only_a_hidden_token_the_message_says_what_helps(at_anthropic, world, model, shop, host):
    world.worked(shop, **host, **OWN_ENDPOINT)
    problems = world.json("status", **OWN_ENDPOINT)["problems"]
    assert any("digests are paused" in problem for problem in problems)
    assert all("CLAUDE_CODE_OAUTH_TOKEN from plugins; run `claude auth login`" in each for each in problems)
    assert model.requests == []

    configure(world, "user", env={"CLAUDE_CODE_OAUTH_TOKEN": "secret-token"})
    world.engram("digest", **host, **OWN_ENDPOINT)
    assert secrets_in(model.digests) == {"token"}


def test_the_login_never_goes_to_a_hosts_gateway(claude, world, model, shop):
    log_in(world)
    model.script["Write it"] = [("Write", {"file_path": str(shop / "notes.txt"), "content": "Notes"})]
    hidden = {"ANTHROPIC_AUTH_TOKEN": "secret-hidden", "ANTHROPIC_API_KEY": None}
    claude("-p", "Write it", "--plugin-dir", ROOT, "--allowedTools", "Write", cwd=shop, **MANAGED, **hidden)
    world.settle()
    assert (secrets_in(model.requests), model.digests) == ({"hidden"}, [])
    problem = world.json("status")["problems"][0]
    assert "manages its provider" in problem
    assert "digest --reroute" in problem


@pytest.mark.skipif(sys.platform != "linux", reason="it copies `sleep`")
def test_the_worker_finds_the_sessions_client_and_then_its_update(claude, world, model, shop):
    (isolation.bin_dir(world.home) / "claude").unlink()
    versions = world.home / "Application Support/Claude/claude-code"
    old = versions / "2.1.9/ddbdf2b334e1/claude.app/Contents/MacOS/claude"
    old.parent.mkdir(parents=True)
    shutil.copy(shutil.which("sleep"), old)
    with subprocess.Popen([old, "600"]) as app:
        try:
            world.worked(shop, terminal=app, ENGRAM_SKIP_LLM=1)
        finally:
            app.kill()
    world.sql("UPDATE sessions SET client = ''")  # without /proc, a hook records none
    shutil.rmtree(versions)
    write_client(versions / "2.1.10/0123456789ab/claude.app/Contents/MacOS/claude", model)
    world.engram("digest", "--backfill", 1)
    assert len(model.digests) == 1


@pytest.mark.parametrize(
    ("seen", "updated"),
    [
        ("extensions/anthropic.claude-code-{}-darwin-arm64/resources/native-binary/claude", None),
        ("Claude [work]/claude-code/{}/claude.exe", None),
        ("claude-code/{}/claude.app/MacOS/claude", "claude-code/{}/ddbdf2b334e1/claude.app/MacOS/claude"),
        ("share/claude/versions/{}", None),
    ],
)
def test_the_newest_version_takes_the_place_of_one_that_has_gone(home, seen, updated):
    gone = str(home / seen.format("2.1.8"))
    assert config.find_client(last_seen=gone) == ""
    files = [home / (updated or seen).format(version) for version in ("2.1.9", "2.1.10")]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o755)
    assert config.find_client(last_seen=gone) == str(files[-1])
    assert config.find_client(configured=gone, last_seen=gone) == ""
