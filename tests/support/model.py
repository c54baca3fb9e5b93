"""A Messages API on loopback: the only fake in the suite."""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

BULLETS = {
    "status": "moving auth to JWT; login done",
    "last_change": "token rotation in auth/tokens.py",
    "next": "port signup",
}


def reply(*memories, **fields):
    return {**BULLETS, "handoff": "Login is on JWT.", "memories": list(memories), **fields}


def preference(text, quote, topic="python-packaging", scope="global", **fields):
    return {"kind": "preference", "scope": scope, "topic": topic, "text": text, "quote": quote, **fields}


@dataclass
class HttpError:
    status: int
    kind: str = "api_error"
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    body: dict
    headers: dict

    @property
    def text(self):
        return "\n".join(_strings([self.body.get("system", ""), self.body["messages"]]))

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def is_digest(self):
        return "last_change" in json.dumps([self.body.get("tools"), self.body.get("output_config")])


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class StubModel:
    """`digest` is a reply, plain text, an HttpError, or a function from the request to one of those.

    `script` maps words of a prompt to the steps that the agent then takes: text, or (tool, input).
    """

    def __init__(self):
        self.digest, self.script, self.requests, self.paths = reply(), {}, [], []
        self.may_answer = threading.Event()  # clear it to keep a digest waiting
        self.may_answer.set()
        self._server = ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        self._server.daemon_threads, self._server.model = True, self
        self._server.handle_error = lambda *_: None  # a killed client is part of many tests
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def digests(self):
        return [request for request in self.requests if request.is_digest]

    def answer(self, request):
        self.requests.append(request)
        if not request.is_digest:
            return self._next_step(request)
        self.may_answer.wait(60)
        answer = self.digest(request) if callable(self.digest) else self.digest
        if not isinstance(answer, dict):
            return answer
        return ("StructuredOutput", answer) if request.tools else json.dumps(answer)

    def _next_step(self, request):
        if not request.tools and "<session>" in request.text:
            return json.dumps({"title": "A session"})
        taken = 0
        for message in reversed(request.body["messages"]):
            taken += message["role"] == "assistant"
            said = "".join(_strings(message["content"])) if message["role"] == "user" else ""
            for words, steps in self.script.items():
                if words in said:
                    return steps[taken] if taken < len(steps) else "ok"
        return "ok"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.model.paths.append(self.path)
        if self.path.partition("?")[0] != "/v1/messages":
            return self._send(200, json.dumps({"input_tokens": 100}))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.model.answer(Request(body, headers))
        if isinstance(answer, HttpError):
            error = {"type": "error", "error": {"type": answer.kind, "message": "scripted error"}}
            return self._send(answer.status, json.dumps(error), **answer.headers)
        message = _message(answer, body["model"])
        if not body.get("stream"):
            return self._send(200, json.dumps(message))
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        return self._send(200, stream, **{"content-type": "text/event-stream"})

    def _send(self, status, text, **headers):
        data = text.encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def _message(answer, model):
    if isinstance(answer, str):
        block = {"type": "text", "text": answer}
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": answer[0], "input": answer[1]}
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "end_turn" if isinstance(answer, str) else "tool_use",
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }


def _events(message):
    (block,) = message["content"]
    if block["type"] == "text":
        start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        start = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "usage": message["usage"],
            "delta": {"stop_reason": message["stop_reason"]},
        },
        {"type": "message_stop"},
    ]
