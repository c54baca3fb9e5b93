"""Writes sessions as OpenCode does, into a database with the keys and indexes of its own."""

import itertools
import json
import sqlite3
import time
import uuid
from contextlib import closing

_TABLES = {
    1: """
        CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, title, time_created);
        CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE IF NOT EXISTS part (
            id PRIMARY KEY, message_id, session_id, time_created, time_updated, data
        );
        CREATE INDEX IF NOT EXISTS session_parent_idx ON session (parent_id);
        CREATE INDEX IF NOT EXISTS message_session_idx ON message (session_id, time_created, id);
        CREATE INDEX IF NOT EXISTS part_message_id_id_idx ON part (message_id, id);
        CREATE INDEX IF NOT EXISTS part_session_idx ON part (session_id);
    """,
    2: """
        CREATE TABLE IF NOT EXISTS session_v2 (id PRIMARY KEY, parent_id, directory, title, time_created);
        CREATE TABLE IF NOT EXISTS session_message (
            id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data
        );
        CREATE INDEX IF NOT EXISTS session_v2_parent_idx ON session_v2 (parent_id);
        CREATE UNIQUE INDEX IF NOT EXISTS session_message_seq_idx ON session_message (session_id, seq);
    """,
}


class OpenCodeSession:
    """`version` is OpenCode's: 2 has other tables than 1."""

    def __init__(self, home, cwd, version=1, parent=None):
        self.id, self.cwd, self.version = f"ses_{uuid.uuid4().hex}", cwd, version
        self.database = home / ".local/share/opencode/opencode.db"
        self.path = self.database / self.id
        self.message_ids = []
        self._sessions = "session" if version == 1 else "session_v2"
        self._numbers = itertools.count()
        self._milliseconds = 0
        self.database.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.database)) as db:
            db.executescript(_TABLES[version])
        row = (self.id, parent and parent.id, str(cwd), "New session - today", self._now())
        self._execute((f"INSERT INTO {self._sessions} VALUES (?, ?, ?, ?, ?)", row))

    def _now(self):
        self._milliseconds = max(self._milliseconds + 1, int(time.time() * 1000))
        return self._milliseconds

    def _execute(self, *statements):
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            for sql, values in statements:
                db.execute(sql, values)
        return self

    def add(self, role, part):
        number, now = next(self._numbers), self._now()
        message_id = f"msg_{number:08}{self.id}"
        self.message_ids.append(message_id)
        info = {"role": role, "time": {"created": now, "completed": now}}
        if self.version == 2:
            kind = "compaction" if part["type"] == "compaction" else role
            data = {**info, "text": part.get("text"), "status": "completed", "content": [_as_v2(part)]}
            row = (message_id, self.id, kind, number, now, now, json.dumps(data))
            return self._execute(("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", row))
        message_row = (message_id, self.id, now, now, json.dumps(info))
        part_row = (f"prt_{message_id}", message_id, self.id, now, now, json.dumps(part))
        return self._execute(
            ("INSERT INTO message VALUES (?, ?, ?, ?, ?)", message_row),
            ("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", part_row),
        )

    def revise(self, message_id, part):
        """Puts another part in place of the message's."""
        if self.version == 2:
            sql = (
                "UPDATE session_message SET time_updated = ?, data = json_set(data, '$.content[0]', json(?))"
                " WHERE id = ?"
            )
            return self._execute((sql, (self._now(), json.dumps(_as_v2(part)), message_id)))
        sql = "UPDATE part SET time_updated = ?, data = ? WHERE message_id = ?"
        return self._execute((sql, (self._now(), json.dumps(part), message_id)))

    def undo(self, count):
        """Deletes the last so many messages."""
        for _ in range(min(count, len(self.message_ids))):
            values = (self.message_ids.pop(),)
            if self.version == 2:
                self._execute(("DELETE FROM session_message WHERE id = ?", values))
            else:
                self._execute(("DELETE FROM part WHERE message_id = ?", values))
                self._execute(("DELETE FROM message WHERE id = ?", values))
        return self

    def title(self, text):
        return self._execute((f"UPDATE {self._sessions} SET title = ? WHERE id = ?", (text, self.id)))

    def user(self, text):
        return self.add("user", {"type": "text", "text": text})

    def assistant(self, text):
        return self.add("assistant", {"type": "text", "text": text})

    def call(self, name, given, output="", **state):
        return self.add("assistant", tool_part(uuid.uuid4().hex, name, given, output, **state))

    def run(self, command, error=""):
        return self.call("bash", {"command": command}, error, metadata={"exit": int(bool(error))})

    def edit(self, name):
        return self.call("edit", {"filePath": name})


def tool_part(call_id, name, given, output="", **state):
    state = {"status": "completed", "input": given, "output": output, **state}
    return {"type": "tool", "tool": name, "callID": call_id, "state": state}


def _as_v2(part):
    if part["type"] != "tool":
        return part
    state = dict(part["state"])
    state["content"] = [{"type": "text", "text": state.pop("output")}]
    return {"type": "tool", "id": part["callID"], "name": part["tool"], "state": state}
