"""Random histories of the agents whose transcripts are replayed, one change at a time.

Every word that is said or run holds MARKER, by which a test finds text where none may be.
"""

import json

from tests.support.opencode_database import OpenCodeSession, tool_part
from tests.support.other_transcripts import Chat, Conversation, Rollout, append, message, now

MARKER = "zebra"
FOLDER = f"/srv/{MARKER}"


class _History:
    """A subclass has the `writer`, and lists in `changes` the methods that a history is made of."""

    def __init__(self, home, chance):
        self.chance = chance
        self.count = 0
        self.writer = self.begin(home)
        self.path = self.writer.path

    def change(self):
        """Mostly plain work, so that bookmarks come to lie between the changes that refer to each other."""
        name = self.chance.choice(self.changes if self.chance.random() < 0.5 else ["prompt", "reply", "edit"])
        getattr(self, name)()

    def words(self):
        return f"{MARKER} {self.chance.randrange(6)}"  # few, so that they repeat

    def new_id(self):
        self.count += 1
        return f"id{self.count}"

    def earlier_id(self):
        back = self.chance.choice([0, 0, 1, 3, self.chance.randrange(self.count + 1)])
        return f"id{self.count - back}"

    def prompt(self):
        self.writer.user(self.words())

    def reply(self):
        self.writer.assistant(self.words())

    def edit(self):
        self.writer.edit(f"{self.words()}.py")


class _InAFile(_History):
    def damage(self):
        with self.path.open("ab") as file:
            file.write(b"{damaged\n")

    def truncate(self):
        lines = self.path.read_bytes().splitlines(keepends=True)
        self.path.write_bytes(b"".join(lines[: max(len(lines) - self.chance.choice([1, 2, 5, 40]), 1)]))

    def drop_line(self):
        lines = self.path.read_bytes().splitlines(keepends=True)
        if len(lines) > 1:
            del lines[self.chance.randrange(1, len(lines))]
            self.path.write_bytes(b"".join(lines))

    def join_lines(self):
        start, _, last = self.path.read_bytes().removesuffix(b"\n").rpartition(b"\n")
        self.path.write_bytes(start + last + b"\n")


class CodexHistory(_InAFile):
    agent = "codex"
    changes = (
        *("damage", "truncate", "drop_line", "join_lines", "move", "roll_back", "compact", "bare_prompt"),
        *("fork", "half_a_reply", "notify", "spawn", "wait", "end_event"),
        *("start_command", "output", "poll") * 2,
    )

    def begin(self, home):
        return Rollout(home, self.chance.choice([FOLDER, ""]), git={"branch": MARKER})

    def call(self, name, **arguments):
        call = {"type": "function_call", "name": name, "call_id": self.new_id()}
        self.writer.write("response_item", {**call, "arguments": json.dumps(arguments)})
        return call["call_id"]

    def answer(self, call_id, output):
        self.writer.write(
            "response_item", {"type": "function_call_output", "call_id": call_id, "output": output}
        )

    def move(self):
        self.writer.write("turn_context", {"cwd": f"{FOLDER}/{self.chance.randrange(3)}"})

    def roll_back(self):
        self.writer.event("thread_rolled_back", num_turns=self.chance.choice([1, 1, 2, 9]))

    def compact(self):
        self.writer.write("compacted", {"message": self.words()})

    def bare_prompt(self):
        self.writer.write("response_item", message("user", self.words()))

    def half_a_reply(self):
        self.writer.event("agent_message", message=self.words())

    def fork(self):
        if self.chance.random() < 0.1:  # all that follows within a second is the parent's
            self.writer.write("session_meta", {"id": "parent"})

    def start_command(self):
        self.call("exec_command", cmd=self.words(), workdir=FOLDER)

    def ending(self):
        running = f"Process running with session ID {self.chance.randrange(2)}"
        return self.chance.choice([running, "Process exited with code 1"]) + f"\nOutput:\n{self.words()}"

    def output(self):
        self.answer(self.earlier_id(), self.ending())

    def poll(self):
        self.answer(self.call("write_stdin", session_id=self.chance.randrange(2)), self.ending())

    def end_event(self):
        self.writer.event("exec_command_end", call_id=self.earlier_id(), command=[self.words()], exit_code=0)

    def spawn(self):
        self.answer(self.call("spawn_agent"), json.dumps({"agent_id": f"a{self.chance.randrange(2)}"}))

    def wait(self):
        self.answer(self.call("wait"), json.dumps({"status": {"a0": {"completed": self.words()}}}))

    def notify(self):
        notice = json.dumps({"agent_id": "a1", "status": {"completed": self.words()}})
        text = f"<subagent_notification>{notice}</subagent_notification>"
        self.writer.write("response_item", message("user", text))


class GeminiHistory(_InAFile):
    agent = "gemini"
    changes = (
        *("damage", "truncate", "drop_line", "join_lines", "rewind", "compress", "set_messages", "summarise"),
        *("rename", "unnamed"),
        *("new_message", "revise") * 3,
    )

    def begin(self, home):
        return Chat(home, FOLDER)

    def message(self, message_id):
        status = self.chance.choice(["scheduled", "success", "error"])
        call = {"id": f"call-{message_id}", "name": "glob", "args": {"file_path": MARKER}, "status": status}
        content = self.chance.choice(["", self.words()])
        return {
            "id": message_id,
            "timestamp": now(),
            "type": "gemini",
            "content": content,
            "toolCalls": [call],
        }

    def new_message(self):
        self.writer.revise(self.message(self.new_id())).revise({"$set": {"lastUpdated": now()}})

    def unnamed(self):
        self.writer.revise({"id": "", "type": "user", "content": self.words()})

    def revise(self):
        self.writer.revise(self.message(self.earlier_id()))

    def rewind(self):
        self.writer.revise({"$rewindTo": self.earlier_id()})

    def compress(self):
        self.writer.add("user", self.words(), is_copy=True).revise({"$patch": {}})

    def set_messages(self):
        self.writer.revise(
            {"$set": {"messages": [self.message(self.earlier_id()), self.message(self.new_id())]}}
        )

    def summarise(self):
        self.writer.revise({"$set": {"summary": self.words()}})

    def rename(self):
        self.writer.revise(
            {"$set": self.chance.choice([{"sessionId": "other"}, {"kind": "subagent"}, {"kind": "main"}])}
        )


class CursorHistory(_InAFile):
    agent = "cursor"
    changes = ("damage", "truncate", "drop_line", "join_lines", "end_turn", "dated_prompt", "run")

    def begin(self, home):
        return Conversation(home, FOLDER).user(self.words())

    def end_turn(self):
        append(self.path, {"type": "turn_ended", "status": self.chance.choice(["success", "aborted"])})

    def dated_prompt(self):
        time = f"Monday, Aug 24, 2026, 3:{self.chance.randrange(10, 60)} PM (UTC-5)"
        self.writer.user(self.words(), f"<timestamp>{time}</timestamp>")

    def run(self):
        self.writer.call("Shell", {"command": self.words()})


class OpenCodeHistory(_History):
    agent = "opencode"
    version = 1
    changes = ("undo", "title", "compact", "delete", *("start_call", "finish_call") * 2)

    def begin(self, home):
        self.running = {}
        return OpenCodeSession(home, FOLDER, self.version)

    def undo(self):
        self.writer.undo(self.chance.choice([1, 2, 30]))

    def delete(self):
        message_ids = self.writer.message_ids
        if message_ids:
            message_ids.append(message_ids.pop(self.chance.randrange(len(message_ids))))
            self.writer.undo(1)

    def title(self):
        self.writer.title(self.words())

    def compact(self):
        self.writer.add("user", {"type": "compaction"})

    def start_call(self):
        call = (self.new_id(), "bash", {"command": self.words()})
        self.writer.add("assistant", tool_part(*call, status=self.chance.choice(["pending", "running"])))
        self.running[self.writer.message_ids[-1]] = call

    def finish_call(self):
        if self.running:
            message_id = self.chance.choice(list(self.running))
            self.writer.revise(message_id, tool_part(*self.running.pop(message_id), self.words()))


class OpenCode2History(OpenCodeHistory):
    version = 2


HISTORIES = (CodexHistory, GeminiHistory, CursorHistory, OpenCodeHistory, OpenCode2History)
