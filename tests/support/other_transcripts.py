"""Writes transcripts as Codex, Gemini CLI and Cursor do."""

import json
import uuid
from datetime import UTC, datetime


def now():
    return datetime.now(UTC).isoformat()


def append(path, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(value, separators=(",", ":")) + "\n" for value in values)
    return path


def patch(*names):
    return "*** Begin Patch\n" + "".join(f"*** Update File: {name}\n+x\n" for name in names) + "*** End Patch"


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


class Rollout:
    def __init__(self, home, cwd, session_id=None, **header):
        self.id = session_id or str(uuid.uuid4())
        self.path = home / f".codex/sessions/{datetime.now():%Y/%m/%d}/rollout-T-{self.id}.jsonl"
        self.write("session_meta", {"id": self.id, "timestamp": now(), "cwd": str(cwd), **header})

    def write(self, kind, payload):
        append(self.path, {"timestamp": now(), "type": kind, "payload": payload})
        return self

    def event(self, kind, **fields):
        return self.write("event_msg", {"type": kind, **fields})

    def user(self, text):
        return self.write("response_item", message("user", text)).event("user_message", message=text)

    def assistant(self, text):
        return self.event("agent_message", message=text).write("response_item", message("assistant", text))

    def call(self, name, given, output):
        call = {"call_id": f"call_{self.path.stat().st_size}"}
        self.write(
            "response_item", {"type": "function_call", "name": name, "arguments": json.dumps(given), **call}
        )
        return self.write("response_item", {"type": "function_call_output", "output": output, **call})

    def run(self, command, error=""):
        output = f"Wall time: 0 seconds\nProcess exited with code {int(bool(error))}\nOutput:\n{error}"
        return self.call("exec_command", {"cmd": command}, output)

    def edit(self, *names):
        return self.call("apply_patch", {"input": patch(*names)}, "Exit code: 0\nOutput:\nSuccess.")


class Chat:
    def __init__(self, home, cwd, **header):
        self.id, self.last = str(uuid.uuid4()), ""
        self.path = home / f".gemini/tmp/project/chats/session-T-{self.id[:8]}.jsonl"
        append(self.path, {"sessionId": self.id, "projectHash": "0" * 64, "startTime": now(), **header})
        if cwd:
            (self.path.parent.parent / ".project_root").write_text(str(cwd))

    def add(self, kind, content, is_copy=False, **fields):
        self.last = str(uuid.uuid4())
        append(self.path, {"id": self.last, "timestamp": now(), "type": kind, "content": content, **fields})
        return self if is_copy else self.revise({"$set": {"lastUpdated": now()}})

    def revise(self, revision):
        append(self.path, revision)
        return self

    def user(self, text):
        return self.add("user", [{"text": text}])

    def assistant(self, text):
        return self.add("gemini", text)

    def call(self, name, given, status="success", **response):
        result = [{"functionResponse": {"response": response}}]
        call = {"id": str(uuid.uuid4()), "name": name, "args": given, "status": status, "result": result}
        return self.add("gemini", "", toolCalls=[call])

    def run(self, command, error=""):
        output = f"Output: {error}" + "\nExit Code: 1" * bool(error)
        return self.call("run_shell_command", {"command": command}, output=output)

    def edit(self, name):
        return self.call("replace", {"file_path": name}, output="Modified")


class Conversation:
    def __init__(self, home, cwd):
        self.id, self.cwd = str(uuid.uuid4()), cwd
        slug = "".join(char if char.isalnum() else "-" for char in str(cwd)).lstrip("-")
        self.path = home / f".cursor/projects/{slug}/agent-transcripts/{self.id}/{self.id}.jsonl"

    def add(self, role, block):
        append(self.path, {"role": role, "message": {"content": [block]}})
        return self

    def user(self, text, before=""):
        return self.add("user", {"type": "text", "text": f"{before}<user_query>\n{text}\n</user_query>"})

    def assistant(self, text):
        return self.add("assistant", {"type": "text", "text": f"{text}\n\n[REDACTED]"})

    def call(self, name, given):
        return self.add("assistant", {"type": "tool_use", "name": name, "input": given})

    def edit(self, name):
        return self.call("StrReplace", {"path": f"{self.cwd}/{name}"})
