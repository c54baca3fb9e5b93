"""Which credential goes with which endpoint, where no real session is needed to tell."""

import json

import pytest

from engram_core.agents.claude_code import config
from engram_core.app.core import Core
from engram_core.app.routes import current_access
from engram_core.data_folder import users_folder
from tests.support.credentials import configure, log_in, secrets_in
from tests.support.model import StubModel

URL = "ANTHROPIC_BASE_URL"
BACKENDS = {
    "anthropic": ("ANTHROPIC_API_KEY", URL),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
}
slow = pytest.mark.slow
each_backend = pytest.mark.parametrize("backend", ["openai", pytest.param("anthropic", marks=slow)])


@pytest.fixture
def gateway():
    with StubModel() as stub:
        yield stub


def in_project(world, folder, variables, **values):
    """Writes local settings, and returns the variables that Claude Code then gives to hooks."""
    configure(world, "local", folder, variables, **values)
    return {**variables, "CLAUDE_PROJECT_DIR": folder}


def as_stored_by_the_last_release(world):
    world.sql("UPDATE sessions SET route = substr(route, 1, instr(route, ', with ') - 1)")


@each_backend
def test_a_personal_key_does_not_go_to_a_projects_endpoint(world, model, gateway, shop, backend):
    _, url = BACKENDS[backend]
    world.worked(shop, ENGRAM_BACKEND=backend, **in_project(world, shop, {url: gateway.url}))
    assert "your own key is not sent there" in world.json("status")["problems"][0]
    assert world.json("digest", "--reroute")["digested"] == 1
    assert gateway.requests == []


def test_nor_to_a_base_url_that_a_project_sets_for_engram(world, gateway, shop):
    variables = in_project(world, shop, {"ENGRAM_BASE_URL": gateway.url})
    world.worked(shop, OPENAI_BASE_URL=None, **variables)
    assert gateway.requests == []


@each_backend
def test_a_key_that_came_with_an_endpoint_does_not_go_to_base_url(world, model, gateway, shop, backend):
    key, url = BACKENDS[backend]
    variables = in_project(world, shop, {url: gateway.url, key: "secret-shop"})
    world.worked(shop, ENGRAM_BACKEND=backend, ENGRAM_BASE_URL=model.url, **variables)
    assert (len(model.digests), secrets_in(model.requests), gateway.requests) == (1, set(), [])


def test_a_key_that_came_alone_goes_to_base_url(world, gateway, shop):
    world.worked(shop, ENGRAM_BASE_URL=gateway.url, OPENAI_BASE_URL=None)
    assert secrets_in(gateway.digests) == {"dummy"}


def test_two_projects_at_one_gateway_each_pay_for_their_own(world, gateway, shop):
    with world.worker_held():
        for folder in (shop, world.repo("blog")):
            variables = {"OPENAI_BASE_URL": gateway.url, "OPENAI_API_KEY": f"secret-{folder.name}"}
            session = world.session(folder, **in_project(world, folder, variables))
            session.turn(f"Move the {folder.name} to JWT", edit="a.py")
            session.end()
    world.settle()
    paid = {"the shop" in request.text: secrets_in([request]) for request in gateway.digests}
    assert paid == {True: {"shop"}, False: {"blog"}}


def test_a_job_that_waits_for_its_route_is_told_of_once(world, model, gateway, shop):
    variables = in_project(world, shop, {"OPENAI_BASE_URL": gateway.url, "OPENAI_API_KEY": "secret-shop"})
    world.worked(shop, ENGRAM_DAILY_CALLS=0, **variables)
    blog = world.repo("blog")
    world.engram("digest")
    assert "can only go through" in world.session(blog).told.banner
    world.settle()
    assert "can only go through" not in world.session(blog).told.banner
    assert str(shop) in world.json("status")["warnings"][0]
    assert "can only go through" in world.run("doctor").stdout

    world.session(shop, **variables)
    world.settle()
    assert (secrets_in(gateway.digests), model.requests) == ({"shop"}, [])
    assert not list((world.data / "notices").glob("route*"))


@pytest.mark.parametrize("change", ["deleted", "another helper"])
def test_settings_that_change_during_a_session_hold_its_digest_back(claude, world, gateway, shop, change):
    log_in(world)
    session = world.session(shop, **in_project(world, shop, {URL: gateway.url}, apiKeyHelper="echo secret-a"))
    session.turn("Move auth to JWT", edit="a.py")
    world.settle()
    path = configure(world, "local", shop, apiKeyHelper=f"touch {shop}/ran; echo secret-b")
    if change == "deleted":
        path.unlink()
    session.end()
    world.settle()
    assert "settings have changed since it started" in world.json("status")["problems"][0]
    assert (gateway.requests, (shop / "ran").exists()) == ([], False)


@slow
def test_a_command_outside_a_session_runs_no_helper_of_its_folder(claude, world, model, gateway, shop):
    configure(world, "project", shop, {URL: gateway.url}, apiKeyHelper=f"touch {shop}/ran")
    world.transcript(shop).user("Move auth to JWT").edit("a.py")
    world.engram("ingest", "--all")
    world.run("doctor", cwd=shop)
    assert world.json("digest", "--backfill", 1, "--reroute", cwd=shop)["digested"] == 1
    assert (gateway.requests, (shop / "ran").exists()) == ([], False)


def test_backfill_keeps_a_gateway_projects_history_from_the_personal_route(world, model, gateway, shop):
    in_project(world, shop, {"OPENAI_BASE_URL": gateway.url, "OPENAI_API_KEY": "secret-shop"})
    world.transcript(shop).user("Move the shop to JWT").edit("a.py")
    world.transcript(world.repo("blog")).user("Move the blog to JWT").edit("a.py")
    world.engram("ingest", "--all")

    (problem,) = world.json("digest", "--backfill", 5)["problems"]
    assert "left out 1 session" in problem
    assert str(shop) in problem
    assert ["the blog" in request.text for request in model.digests] == [True]
    assert gateway.requests == []


def test_backfill_says_why_it_leaves_out_a_session_of_another_route(world, model, gateway, shop):
    world.worked(shop, OPENAI_BASE_URL=gateway.url, ENGRAM_SKIP_LLM=1)
    (problem,) = world.json("digest", "--backfill", 1)["problems"]
    assert f"can only go through openai API at {gateway.url}" in problem
    assert model.requests == []
    assert world.json("digest", "--backfill", 1, "--reroute")["digested"] == 1


@pytest.mark.parametrize("command", ["digest --backfill 1", "digest --reroute", "demo --live"])
def test_a_session_that_no_hook_recorded_sends_no_login_to_its_endpoint(claude, world, gateway, command):
    log_in(world)
    inside = {"CLAUDECODE": 1, URL: gateway.url, "ANTHROPIC_API_KEY": None}
    assert "has not recorded this session" in world.run(*command.split(), **inside).stderr
    assert gateway.requests == []


@slow
def test_a_key_that_the_user_approved_for_a_gateway_is_no_stray_one(claude, world, gateway, shop):
    log_in(world)
    answers = {"customApiKeyResponses": {"approved": ["secret-gateway"]}}
    (world.home / ".claude/.claude.json").write_text(json.dumps(answers))
    world.worked(shop, ANTHROPIC_BASE_URL=gateway.url, ANTHROPIC_API_KEY="secret-gateway")
    assert secrets_in(gateway.digests) == {"gateway"}


def test_managed_settings_come_first(home, monkeypatch):
    drop_ins = home / "managed/managed-settings.d"
    drop_ins.mkdir(parents=True)
    managed = {"apiKeyHelper": "company-key", "env": {URL: "http://127.0.0.1:0/company"}}
    (drop_ins / "10-gateway.json").write_text(json.dumps(managed))
    (home / ".claude/settings.json").write_text(json.dumps({"apiKeyHelper": "own-key"}))
    monkeypatch.setattr(config, "managed_dir", lambda: str(drop_ins.parent))
    monkeypatch.setenv("ENGRAM_BACKEND", "claude")

    access = current_access(Core.open(users_folder()))
    assert access.route.endswith("with apiKeyHelper from managed settings")
    assert (access.env[URL], "ANTHROPIC_API_KEY" in access.env) == (managed["env"][URL], False)


def test_a_job_and_a_pause_of_the_last_release_carry_on(world, model, shop):
    world.worked(shop, ENGRAM_DAILY_CALLS=0)
    as_stored_by_the_last_release(world)
    world.sql("INSERT INTO pauses SELECT route, 4e9, 'usage limit', 1 FROM sessions")
    world.session(shop)
    world.settle()
    assert model.requests == []
    assert world.json("digest")["digested"] == 1
    assert world.sql("SELECT * FROM pauses") == []


def test_a_job_of_the_last_release_waits_for_its_projects_credential(world, model, shop):
    variables = in_project(world, shop, {"OPENAI_API_KEY": "secret-shop"})
    world.worked(shop, ENGRAM_DAILY_CALLS=0, **variables)
    as_stored_by_the_last_release(world)
    assert "can only go through" in world.json("digest")["problems"][0]
    world.session(shop, **variables)
    world.settle()
    assert secrets_in(model.requests) == {"shop"}
