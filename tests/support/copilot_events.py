"""Writes a transcript as Copilot CLI does."""

import uuid

from tests.support.other_transcripts import append, now


class Events:
    def __init__(self, home, cwd):
        self.id = str(uuid.uuid4())
        self.cwd = cwd
        self.path = home / f".copilot/session-state/{self.id}/events.jsonl"
        self.write("session.start", sessionId=self.id, context={"cwd": str(cwd), "branch": "main"})

    def write(self, event_type, **data):
        append(self.path, {"type": event_type, "data": data, "id": str(uuid.uuid4()), "timestamp": now()})
        return self

    def user(self, text, **fields):
        return self.write("user.message", content=text, **fields)

    def assistant(self, text):
        return self.write("assistant.message", content=text, toolRequests=[])

    def call(self, name, given, output="", **ending):
        call_id = str(uuid.uuid4())
        self.write("tool.execution_start", toolCallId=call_id, toolName=name, arguments=given)
        ending = {"success": True, "result": {"content": output}, **ending}
        return self.write("tool.execution_complete", toolCallId=call_id, **ending)

    def run(self, command, error="", output=""):
        code = int(bool(error))
        text = f"{error or output}\n<shellId: 0 completed with exit code {code}>"
        return self.call("bash", {"command": command}, text, shellExecution={"exitCode": code})

    def edit(self, name):
        return self.call("edit", {"path": f"{self.cwd}/{name}", "old_str": "a", "new_str": "b"}, "Updated.")
