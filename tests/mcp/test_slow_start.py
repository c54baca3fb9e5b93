"""A client that tires of waiting for the server's start falls back to the older handshake."""

import json
import subprocess

from tests.support.world import ENGRAM


def test_the_handshake_after_an_abandoned_probe_is_accepted(world):
    me = {"name": "copilot-cli", "version": "1.0.102"}
    probe = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": me,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    handshake = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": me}
    requests = [
        {"jsonrpc": "2.0", "id": 0, "method": "server/discover", "params": {"_meta": probe}},
        {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": handshake},
    ]
    with subprocess.Popen(["sh", ENGRAM, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests).encode())
        server.stdin.flush()
        reply = json.loads(server.stdout.readline())
    assert (reply["id"], reply["result"]["protocolVersion"]) == (1, "2025-11-25")
