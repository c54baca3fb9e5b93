"""What is particular to the openai backend."""

from tests.support import released
from tests.support.model import BULLETS, HttpError, reply


def test_it_asks_for_a_model_and_a_server(home, monkeypatch):
    for name in ("ENGRAM_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    assert "config set model" in released.run("status")["problems"][0]
    released.run("config", "set", "model", "qwen")
    assert "config set base_url" in released.run("status")["problems"][0]


def test_a_local_server_needs_no_key_bypasses_the_proxy_and_may_be_down(world, model, shop):
    world.worked(shop, ENGRAM_BASE_URL="http://127.0.0.1:0/v1")
    assert "server does not answer" in world.sql("SELECT reason FROM pauses")[0][0]
    assert world.sql("SELECT attempts FROM jobs") == [(0,)]

    done = world.json("digest", "--reroute", OPENAI_API_KEY=None, HTTP_PROXY="http://127.0.0.1:0")
    (request,) = model.digests
    assert (done["digested"], request.body["response_format"]["type"], request.tools) == (
        1,
        "json_schema",
        [],
    )


def test_the_output_limit_is_sent_under_the_name_that_ollama_heeds(world, model, shop):
    world.worked(shop)
    (request,) = model.digests
    assert request.body["max_tokens"] == request.body["max_completion_tokens"] == 8000


def test_a_model_that_refuses_that_name_is_asked_without_it(world, model, shop):
    refusal = HttpError(400, "unsupported_parameter: max_tokens")
    model.digest = lambda request: refusal if "max_tokens" in request.body else reply()
    world.worked(shop)
    assert [request.body["max_completion_tokens"] for request in model.digests] == [8000, 8000]
    assert BULLETS["status"] in world.engram("brief", cwd=shop)
