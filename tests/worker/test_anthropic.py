"""What is particular to the anthropic backend. The other tests digest through the openai one."""

import time

import pytest

from tests.support.isolation import DUMMY_KEY
from tests.support.model import BULLETS, HttpError

pytestmark = pytest.mark.usefixtures("anthropic")


def test_the_key_pays_and_an_alias_becomes_a_models_name(world, model, shop):
    world.worked(shop)
    (request,) = model.digests
    assert (model.paths, DUMMY_KEY in str(request.headers)) == (["/v1/messages"], True)
    assert request.body["model"].startswith("claude-sonnet-")
    assert (request.body["output_config"]["effort"], request.tools) == ("low", [])
    assert BULLETS["status"] in world.engram("brief", cwd=shop)
    assert "100 tokens in, 20 out" in world.engram("status")
    status = world.json("status")
    assert (status["payer"], model.url in status["route"]) == ("API key", True)


@pytest.mark.slow
def test_a_refused_key_and_a_usage_limit_pause_the_queue_and_cost_no_attempt(world, model, shop):
    model.digest = HttpError(401, "authentication_error")
    world.worked(shop, ENGRAM_MODEL="my-model")
    assert "check ANTHROPIC_API_KEY" in world.json("status")["problems"][0]
    body = model.digests[0].body
    assert (body["model"], "effort" in body["output_config"]) == ("my-model", False)

    model.digest = HttpError(429, "rate_limit_error", {"retry-after": 7200})
    assert "usage limit" in world.json("digest")["problems"][0]
    assert world.sql("SELECT until FROM pauses")[0][0] > time.time() + 7000
    assert world.sql("SELECT attempts FROM jobs") == [(0,)]
