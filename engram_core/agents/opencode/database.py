"""Reads OpenCode's database, by its indexes. OpenCode 2 has tables of its own, which are read as 1's are."""

import sqlite3
import weakref
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from engram_core.agents.common.fields import Json, first_text, object_at, objects_at, texts_in
from engram_core.agents.common.jsonlines import as_object
from engram_core.agents.opencode.storage import Message

_V1_SESSION_TABLE = "session"
_V2_SESSION_TABLE = "session_v2"
_MESSAGES_IN_A_STAMP = 30  # the newest, in which a session's work goes on

Place = tuple[int, str]  # a message's creation time or its number, and its id, by which messages are in order
BEFORE_ALL: Place = (-(2**63), "")


class Row(NamedTuple):
    place: Place
    message: Message


class _Queries(NamedTuple):
    """Each takes a session's id first."""

    rows_from: str  # a place
    count_before: str  # a place
    last_change: str


_V1 = _Queries(
    rows_from="""
        SELECT message.time_created, message.id, message.data, part.id, part.data
        FROM message LEFT JOIN part ON message_id = message.id
        WHERE message.session_id = ? AND (message.time_created, message.id) >= (?, ?)
        ORDER BY message.time_created, message.id, part.id
    """,
    count_before="SELECT count(*) FROM message WHERE session_id = ? AND (time_created, id) < (?, ?)",
    last_change=f"""
        SELECT max(max(newest.time_updated, coalesce(part.time_updated, 0))) FROM (
            SELECT id, time_updated FROM message WHERE session_id = ?
            ORDER BY time_created DESC, id DESC LIMIT {_MESSAGES_IN_A_STAMP}
        ) newest LEFT JOIN part ON message_id = newest.id
    """,
)
_V2 = _Queries(
    rows_from="""
        SELECT seq, id, type, data FROM session_message
        WHERE session_id = ? AND (seq, id) >= (?, ?) ORDER BY seq
    """,
    count_before="SELECT count(*) FROM session_message WHERE session_id = ? AND (seq, id) < (?, ?)",
    last_change=f"""
        SELECT max(time_updated) FROM (
            SELECT time_updated FROM session_message WHERE session_id = ?
            ORDER BY seq DESC LIMIT {_MESSAGES_IN_A_STAMP}
        )
    """,
)


class Database:
    """Keeps one connection for as long as it lives. A failure raises OSError, as for any other transcript."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def main_sessions(self) -> list[str] | None:
        """Returns the ids of those that are not a subagent's, or None if this is another program's file."""
        if not self._session_tables():
            return None
        return [session["id"] for session in self._sessions_where("parent_id IS NULL")]

    def children(self, session_id: str) -> list[str]:
        return [child["id"] for child in self._sessions_where("parent_id = ?", session_id)]

    def session_info(self, session_id: str) -> Json:
        sessions = self._sessions_where("id = ?", session_id)
        return sessions[0] if sessions else {}

    def last_change_ms(self, session_id: str) -> int:
        """Returns when the session's newest messages last changed, or 0 if it has none."""
        ((time,),) = self._query(self._queries_for(session_id).last_change, session_id)
        return int(time or 0)

    def count_before(self, session_id: str, place: Place) -> int:
        ((count,),) = self._query(self._queries_for(session_id).count_before, session_id, *place)
        return int(count)

    def rows_from(self, session_id: str, start: Place) -> Iterator[Row]:
        queries = self._queries_for(session_id)
        found = self._query(queries.rows_from, session_id, *start)
        if queries is _V2:
            for seq, message_id, kind, data in found:
                yield Row((seq, message_id), _v2_message(kind, as_object(data)))
            return
        for (created, message_id, data), joined in groupby(found, key=itemgetter(0, 1, 2)):
            parts = [
                {**as_object(part), "id": part_id} for *_, part_id, part in joined if part_id is not None
            ]
            info = {**as_object(data), "id": message_id}
            if not parts:
                info.pop("error", None)  # it was cut off before it began, which interrupts no work
            yield Row((created, message_id), Message(info, parts))

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        db = sqlite3.connect(f"{self._file.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False)
        db.text_factory = lambda data: data.decode(errors="replace")
        weakref.finalize(self, db.close)
        return db

    def _query(self, sql: str, *values: object) -> Iterator[Any]:
        try:
            yield from self._connection.execute(sql, values)
        except sqlite3.Error as error:
            raise OSError(0, str(error)) from None

    def _queries_for(self, session_id: str) -> _Queries:
        return _V2 if self.session_info(session_id).get("table") == _V2_SESSION_TABLE else _V1

    def _session_tables(self) -> list[str]:
        """Returns the tables of sessions. After an upgrade a session can be in both: the newer is first."""
        names = {name for (name,) in self._query("SELECT name FROM sqlite_master WHERE type != 'index'")}
        tables = []
        if _V2_SESSION_TABLE in names and "session_message" in names:
            tables.append(_V2_SESSION_TABLE)
        if _V1_SESSION_TABLE in names and "part" in names:
            tables.append(_V1_SESSION_TABLE)
        return tables

    def _sessions_where(self, condition: str, *values: str) -> list[Json]:
        """Returns the sessions that meet an SQL condition, with the same keys as in a session's file."""
        sessions: dict[str, Json] = {}
        for table in self._session_tables():
            sql = f"SELECT id, directory, title FROM {table} WHERE {condition} ORDER BY time_created"
            for session_id, directory, title in self._query(sql, *values):
                if session_id not in sessions:
                    sessions[session_id] = {
                        "id": session_id,
                        "directory": directory,
                        "title": title,
                        "table": table,
                    }
        return list(sessions.values())


def _v2_message(kind: str, info: Json) -> Message:
    """Returns it as OpenCode 1 has it. One that has nothing to tell has no parts."""
    if kind == "user":
        return Message({**info, "role": "user"}, [{"type": "text", "text": first_text(info, "text")}])
    if kind == "compaction":
        parts: list[Json] = [{"type": "compaction"}] if info.get("status") == "completed" else []
        return Message({**info, "role": "user"}, parts)
    if kind == "idle" and info.get("outcome") == "interrupted":
        return Message({**info, "error": {"name": "MessageAbortedError"}}, [])
    if kind == "assistant":
        return Message(
            {**info, "role": "assistant"}, [_as_v1_part(part) for part in objects_at(info, "content")]
        )
    return Message({}, [])


def _as_v1_part(part: Json) -> Json:
    state = object_at(part, "state")
    times = object_at(part, "time")
    outputs = texts_in(state.get("content"))
    v1_state = {
        **state,
        "output": outputs[0] if outputs else "",
        "error": first_text(object_at(state, "error"), "message"),
        "time": {"start": times.get("created"), "end": times.get("completed")},
    }
    return {**part, "tool": part.get("name"), "state": v1_state}
