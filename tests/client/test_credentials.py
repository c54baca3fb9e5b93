"""A credential goes only to its own endpoint. The real client runs the sessions and makes the calls.

`model` is the user's own endpoint, where the login belongs, and `gateway` is another.
"""

import json

import pytest

from tests.support.credentials import configure, log_in, secrets_in
from tests.support.isolation import ROOT
from tests.support.model import StubModel
from tests.support.world import git

URL = "ANTHROPIC_BASE_URL"
VARIABLES = {"key": "ANTHROPIC_API_KEY", "token": "ANTHROPIC_AUTH_TOKEN"}
PROJECTS = ("project", "local")
QUICK = {("local", "helper", "local"), ("project", "login", "user")}


@pytest.fixture
def gateway(world, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    log_in(world)
    with StubModel() as stub:
        yield stub


@pytest.fixture
def work(claude, world, model, gateway):
    """Runs a session that edits a file, and waits for its worker."""

    def run(folder, *flags, **env):
        prompt = f"Write the notes of {folder.name}"
        for stub in (model, gateway):
            stub.script[prompt] = [("Write", {"file_path": str(folder / "notes.txt"), "content": "Notes"})]
        claude("-p", prompt, "--plugin-dir", ROOT, "--allowedTools", "Write", *flags, cwd=folder, **env)
        world.settle()

    return run


def every_way():
    credentials = [("login", "user")]
    credentials += [("helper", scope) for scope in ("user", *PROJECTS)]
    credentials += [(kind, scope) for kind in VARIABLES for scope in ("shell", "user", *PROJECTS)]
    for endpoint_scope in ("shell", "user", *PROJECTS):
        for kind, scope in credentials:
            way = (endpoint_scope, kind, scope)
            yield pytest.param(*way, marks=[] if way in QUICK else [pytest.mark.slow])


@pytest.mark.parametrize(("endpoint_scope", "kind", "scope"), list(every_way()))
def test_each_way_to_give_an_endpoint_and_a_credential(
    world, model, gateway, shop, work, endpoint_scope, kind, scope
):
    shell = {}

    def give(where, variables):
        if where == "shell":
            shell.update(variables)
        else:
            configure(world, where, shop, variables)

    give(endpoint_scope, {URL: gateway.url})
    if kind == "helper":
        configure(world, scope, shop, apiKeyHelper="echo secret-given")
    elif kind in VARIABLES:
        give(scope, {VARIABLES[kind]: "secret-given"})
    work(shop, **shell)

    assert model.requests == []
    if kind == "login" and endpoint_scope in PROJECTS:
        assert gateway.digests == []
        assert "your login is not sent there" in world.json("status")["problems"][0]
        assert world.json("digest", "--reroute", cwd=shop)["digested"] == 1
        assert (secrets_in(model.digests), gateway.digests) == ({"login"}, [])
    else:
        assert len(gateway.digests) == 1
        assert secrets_in(gateway.requests) == {"login" if kind == "login" else "given"}
    assert "secret-" not in world.on_disk()


@pytest.mark.slow
def test_a_worker_leaves_the_job_of_another_route_alone(claude, world, model, gateway, shop, work):
    (shop / "key").write_text("secret-shop")
    configure(world, "local", shop, {URL: gateway.url}, apiKeyHelper="cat key")
    work(shop, ENGRAM_DAILY_CALLS=0)
    work(world.repo("blog"))
    world.engram("digest", cwd=shop)
    assert ("shop" in model.digests[0].text, len(model.digests), gateway.digests) == (False, 1, [])

    work(shop)
    assert len(gateway.digests) == 2
    assert (secrets_in(model.requests), secrets_in(gateway.requests)) == ({"login"}, {"shop"})


@pytest.mark.parametrize("overrides", [{}, pytest.param({"EDITOR": "nano"}, marks=pytest.mark.slow)])
def test_the_users_helper_is_used_whatever_else_the_settings_hold(world, model, shop, work, overrides):
    (world.home / ".claude/.credentials.json").unlink()
    variables = {"DISABLE_TELEMETRY": True, "MAX_THINKING_TOKENS": 1024, "EDITOR": "vi"}
    configure(world, "user", env=variables, apiKeyHelper="echo secret-helper")
    configure(world, "project", shop, overrides)
    work(shop)
    assert secrets_in(model.digests) == {"helper"}
    assert world.json("status")["problems"] == []


@pytest.mark.slow
def test_personal_credentials_stay_out_of_a_call_to_a_projects_gateway(world, gateway, shop, work):
    personal = {"ANTHROPIC_CUSTOM_HEADERS": "x-proxy: secret-header", "CLAUDE_CODE_OAUTH_TOKEN": "secret-me"}
    configure(world, "user", env=personal, apiKeyHelper="echo secret-helper")
    configure(world, "local", shop, {URL: gateway.url, "ANTHROPIC_API_KEY": "secret-shop"})
    work(shop, ANTHROPIC_AUTH_TOKEN="secret-token")
    assert secrets_in(gateway.digests) == {"shop"}


@pytest.mark.slow
@pytest.mark.parametrize("place", ["subfolder", "worktree"])
def test_local_settings_hold_in_the_whole_repository(world, gateway, shop, work, place):
    configure(world, "local", shop, {URL: gateway.url}, apiKeyHelper="echo secret-shop")
    if place == "subfolder":
        folder = shop / "it's a folder"
        folder.mkdir()
    else:
        folder = world.home / "shop-jwt"
        git(shop, "worktree", "add", folder)
    work(folder)
    assert secrets_in(gateway.digests) == {"shop"}


@pytest.mark.slow
@pytest.mark.parametrize("way", ["flag", "flag's helper", "login token"])
def test_the_login_does_not_stand_in_for_a_credential_that_hooks_cannot_see(world, gateway, shop, work, way):
    helper = {"apiKeyHelper": "echo secret-hidden"}
    if way == "flag":
        work(shop, "--settings", json.dumps({**helper, "env": {URL: gateway.url}}))
    elif way == "flag's helper":
        work(shop, "--settings", json.dumps(helper), ANTHROPIC_BASE_URL=gateway.url)
    else:
        work(shop, CLAUDE_CODE_OAUTH_TOKEN="secret-hidden", ANTHROPIC_BASE_URL=gateway.url)
    assert (secrets_in(gateway.requests), gateway.digests) == ({"hidden"}, [])
    assert "--reroute" in world.json("status")["problems"][0]


@pytest.mark.slow
@pytest.mark.parametrize("why", ["invalid file", "flag"])
def test_a_helper_that_the_session_ignored_is_not_run(world, model, shop, work, why):
    configure(world, "project", shop, apiKeyHelper="touch ran; echo secret-shop")
    if why == "flag":
        work(shop, "--setting-sources", "user")
        assert len(model.digests) == 1
    else:
        configure(world, "project", shop, permissions=5)
        work(shop)
        assert "does not accept the settings" in world.json("status")["problems"][0]
    assert (secrets_in(model.requests), (shop / "ran").exists()) == ({"login"}, False)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["digest --backfill 1", "review --digest", "demo --live"])
def test_a_command_in_a_session_takes_that_sessions_route(claude, world, model, gateway, shop, command):
    configure(world, "local", shop, {URL: gateway.url}, apiKeyHelper="echo secret-shop")
    for folder in (shop, world.repo("blog")):
        world.transcript(folder).user(f"Move the {folder.name} to JWT").edit("a.py")
    world.engram("ingest", "--all")
    write = ("Write", {"file_path": str(shop / "notes.txt"), "content": "Notes"})
    # A command that printed the prompt would start the script again.
    run = ("Bash", {"command": f"sh {ROOT}/scripts/engram {command} >/dev/null && echo SUCCEEDED-$?"})
    gateway.script["Run it"] = [write, run]
    claude("-p", "Run it", "--plugin-dir", ROOT, "--allowedTools", "Bash,Write", cwd=shop, SHELL="bash")
    world.settle()

    last_of_session = [n for n, request in enumerate(gateway.requests) if not request.is_digest][-1]
    assert "SUCCEEDED-0" in gateway.requests[last_of_session].text
    assert any(request.is_digest for request in gateway.requests[:last_of_session])
    assert not any("the blog" in request.text for request in gateway.digests)
    assert (secrets_in(gateway.requests), model.requests) == ({"shop"}, [])
