"""Writes sessions as Pi and OpenClaw do."""

import json
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime

from engram_core.agents.common.jsonlines import zstd_module
from tests.support.other_transcripts import append

OPENCLAWS_DATABASE = ".openclaw/agents/main/agent/openclaw-agent.sqlite"
_TABLE = """CREATE TABLE IF NOT EXISTS transcript_events (
    session_id TEXT NOT NULL, seq INTEGER NOT NULL, event_json TEXT, created_at INTEGER NOT NULL,
    event_zstd BLOB, PRIMARY KEY (session_id, seq))"""
_LARGEST_PLAIN_ENTRY = 8192


def text(words):
    return {"type": "text", "text": words}


class PiSession:
    agent, shell = "pi", "bash"
    _milliseconds = 0  # of the last entry of any session: no two messages of a client share one

    def __init__(self, home, cwd, **header):
        self.id = str(uuid.uuid4())
        self.last = None
        self.entries = []
        self.path = self._path_in(home)
        self.store({"type": "session", "id": self.id, "timestamp": self._now(), "cwd": str(cwd), **header})

    def _path_in(self, home):
        return home / f".pi/agent/sessions/--shop--/T_{self.id}.jsonl"

    def _now(self):
        PiSession._milliseconds = max(PiSession._milliseconds + 1, int(time.time() * 1000))
        return datetime.fromtimestamp(self._milliseconds / 1000, UTC).isoformat()

    def store(self, entry):
        self.entries.append(entry)
        append(self.path, entry)

    def add(self, kind, **fields):
        entry = {"type": kind, "id": uuid.uuid4().hex[:8], "parentId": self.last, "timestamp": self._now()}
        self.store(entry | fields)
        self.last = entry["id"]
        return self

    def message(self, role, content, **fields):
        self._now()
        message = {"role": role, "content": content, "timestamp": self._milliseconds, **fields}
        return self.add("message", message=message)

    def user(self, words, **fields):
        return self.message("user", [text(words)], **fields)

    def assistant(self, words, **fields):
        return self.message("assistant", [text(words)], **fields)

    def call(self, tool, arguments, output=None, **fields):
        """Without an output, the call has no result yet."""
        self.open_call = {"toolCallId": f"call_{uuid.uuid4().hex}", "toolName": tool}
        block = {"type": "toolCall", "id": self.open_call["toolCallId"], "name": tool, "arguments": arguments}
        self.message("assistant", [block])
        return self if output is None else self.result(output, **fields)

    def result(self, *outputs, **fields):
        return self.message("toolResult", list(map(text, outputs)), **self.open_call, **fields)

    def edit(self, name):
        return self.call("write", {"path": name, "content": "x = 1\n"}, "Successfully wrote 6 bytes")

    def run(self, command, error="", output=""):
        said = f"{error}\n\nCommand exited with code 1" if error else output
        return self.call(self.shell, {"command": command}, said, isError=bool(error))


class OpenClawSession(PiSession):
    agent, shell = "openclaw", "exec"

    def _path_in(self, home):
        (home / OPENCLAWS_DATABASE).parent.mkdir(parents=True, exist_ok=True)
        return home / OPENCLAWS_DATABASE / self.id

    def store(self, entry):
        plain, packed = json.dumps(entry), None
        if len(plain) > _LARGEST_PLAIN_ENTRY:
            plain, packed = None, zstd_module().compress(plain.encode())
        row = (self.id, len(self.entries), plain, self._milliseconds, packed)
        self.entries.append(entry)
        with closing(sqlite3.connect(self.path.parent)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute(_TABLE)
            db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", row)

    def run(self, command, error="", output=""):
        said = f"{error}\n\n(Command exited with code 1)" if error else output
        details = {"status": "completed", "exitCode": int(bool(error))}
        return self.call(self.shell, {"command": command}, said, isError=False, details=details)
