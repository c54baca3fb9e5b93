"""A digest through a real llama.cpp server. It shows that they work together, and nothing about quality."""

import socket
import subprocess
import urllib.request
from contextlib import suppress

import pytest

from tests.support import isolation
from tests.support.world import wait_for


@pytest.fixture
def server():
    if not (weights := isolation.OUTSIDE.get("ENGRAM_TEST_GGUF")):
        pytest.skip("ENGRAM_TEST_GGUF names no instruct model")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [isolation.require("llama-server"), "-m", weights, "--host", "127.0.0.1", "--port", str(port)]

    def is_ready():
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    with subprocess.Popen(
        [*command, "--offline", "--threads", "1", "--seed", "1", "--ctx-size", "2048"],
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            wait_for(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_the_reply_is_stored_or_refused_with_the_draft_kept(server, world, model, shop, monkeypatch):
    for name, value in {
        "BACKEND": "openai",
        "BASE_URL": server,
        "MODEL": "local",
        "DIGEST_TIMEOUT": "900",
    }.items():
        monkeypatch.setenv(f"ENGRAM_{name}", value)
    world.worked(shop, "Move auth to JWT")
    status, brief = world.json("status"), world.json("brief", cwd=shop)
    print(status["problems"] or brief["brief"])
    assert (status["calls_today"], model.requests) == (1, [])
    assert status["output_tokens_today"] > 0
    if brief["draft"]:
        assert "reply" in status["problems"][0] and "auth/tokens.py" in brief["last_change"]
    else:
        assert (status["problems"], status["pending_jobs"]) == ([], 0) and brief["status"]
