"""Writes transcripts as Claude Code does."""

import json
import time
import uuid
from datetime import UTC, datetime


class Transcript:
    def __init__(self, folder, cwd, session_id=None, age=0):
        """`age` is how many seconds ago its records are dated."""
        self.id, self.cwd, self.age = session_id or str(uuid.uuid4()), cwd, age
        self.path = folder / f"{self.id}.jsonl"
        folder.mkdir(parents=True, exist_ok=True)

    def later(self, seconds):
        self.age -= seconds
        return self

    def write(self, kind, **fields):
        stamp = datetime.fromtimestamp(time.time() - self.age, UTC).isoformat()
        common = {"uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": str(self.cwd), "timestamp": stamp}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"type": kind, **common, **fields}) + "\n")
        return self

    def user(self, content, **fields):
        return self.write("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, content, **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return self.write("assistant", message={"role": "assistant", "content": blocks}, **fields)

    def tool(self, name, given, result="ok", failed=False, **fields):
        call = f"toolu_{uuid.uuid4().hex}"
        self.assistant([{"type": "tool_use", "id": call, "name": name, "input": given}], **fields)
        outcome = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
        return self.user([outcome], **fields)

    def edit(self, name, **fields):
        return self.tool("Edit", {"file_path": f"{self.cwd}/{name}", "new_string": "new"}, **fields)

    def run(self, command, error="", **fields):
        return self.tool("Bash", {"command": command}, error or "ok", bool(error), **fields)

    def recap(self, text):
        return self.write("system", subtype="away_summary", content=f"{text} (turn off recaps in /config)")
