"""What is particular to the openai backend."""

from tests.support import released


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
