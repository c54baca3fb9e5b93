"""A Messages API on loopback that gives one recorded reply, so that the demo needs no account."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

_SHUTDOWN_POLL_SECONDS = 0.05


@contextmanager
def replaying(reply: str) -> Iterator[str]:
    """Runs a server that answers every request with `reply`, and yields its address."""
    message = {
        "id": "msg_replay",
        "type": "message",
        "role": "assistant",
        "model": "replay",
        "content": [{"type": "text", "text": reply}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }
    body = json.dumps(message).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Keeps the request log off stderr."""

    # Not HTTPServer, whose look-up of the host's name can take many seconds.
    with TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True).start()
        port = server.server_address[1]
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.shutdown()
