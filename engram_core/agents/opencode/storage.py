"""Reads an OpenCode session from wherever it is kept.

That is its database, the JSON files of its older releases, or an export. A session in the database has the
path DATABASE/ID. OpenCode 2 has tables of its own, whose rows are converted to the format of OpenCode 1.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from engram_core.agents.common import jsonlines
from engram_core.agents.common.fields import Json, first_text, object_at, objects_at, texts_in
from engram_core.agents.common.jsonlines import as_object

_V1_SESSION_TABLE = "session"
_V2_SESSION_TABLE = "session_v2"


class Message(NamedTuple):
    info: Json  # its role, its times and so on
    parts: list[Json]  # its texts and tool calls


def is_in_database(path: Path) -> bool:
    """Returns whether the path is of the form DATABASE/ID."""
    return path.parent.is_file()


def main_sessions(database: Path) -> list[Path] | None:
    """Returns the sessions that are not a subagent's, or None if this is another program's database."""
    if not _session_tables(database):
        return None
    return [database / session["id"] for session in _sessions_where(database, "parent_id IS NULL")]


def session_info(path: Path) -> Json:
    """Returns the session's `id`, `directory` and `title`, among other fields."""
    if is_in_database(path):
        sessions = _sessions_where(path.parent, "id = ?", path.name)
        return sessions[0] if sessions else {}
    document = jsonlines.read_document(path)
    return object_at(document, "info") or document  # an export has them under "info"


def messages(path: Path) -> Iterator[Message]:
    if not is_in_database(path):
        return _messages_outside_database(path)
    if _is_v2(path):
        return _v2_messages(path.parent, path.name)
    return _v1_messages(path.parent, path.name)


def children(path: Path) -> list[Path]:
    """Returns the sessions of the subagents that this session itself started."""
    if is_in_database(path):
        database = path.parent
        return [database / child["id"] for child in _sessions_where(database, "parent_id = ?", path.name)]
    if not path.stem.startswith("ses_"):
        return []
    siblings = path.parent.glob("ses_*.json")
    return [file for file in siblings if session_info(file).get("parentID") == path.stem]


def last_change_ms(path: Path) -> int:
    """Returns when a session in the database last changed, or 0 if there is no such session."""
    tables = ["session_message"] if _is_v2(path) else ["part", "message"]
    times = []
    for table in tables:
        sql = f"SELECT max(time_updated) FROM {table} WHERE session_id = ?"
        (time,) = next(_query(path.parent, sql, path.name))
        times.append(int(time or 0))
    return max(times)


def _query(database: Path, sql: str, *values: str) -> Iterator[Any]:
    """Yields the rows of a query. A failure raises OSError, as it does for any other transcript."""
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            yield from db.execute(sql, values)
    except sqlite3.Error as error:
        raise OSError(0, str(error)) from None


def _session_tables(database: Path) -> list[str]:
    """Returns the tables of sessions. After an upgrade a session can be in both, so the newer is first."""
    names = {name for (name,) in _query(database, "SELECT name FROM sqlite_master")}
    tables = []
    if _V2_SESSION_TABLE in names and "session_message" in names:
        tables.append(_V2_SESSION_TABLE)
    if _V1_SESSION_TABLE in names and "part" in names:
        tables.append(_V1_SESSION_TABLE)
    return tables


def _sessions_where(database: Path, condition: str, *values: str) -> list[Json]:
    """Returns the sessions that meet an SQL condition, with the same keys as in a session's file."""
    sessions: dict[str, Json] = {}
    for table in _session_tables(database):
        sql = f"SELECT id, directory, title FROM {table} WHERE {condition} ORDER BY time_created"
        for session_id, directory, title in _query(database, sql, *values):
            if session_id not in sessions:
                sessions[session_id] = {
                    "id": session_id,
                    "directory": directory,
                    "title": title,
                    "table": table,
                }
    return list(sessions.values())


def _is_v2(path: Path) -> bool:
    return session_info(path).get("table") == _V2_SESSION_TABLE


def _v1_messages(database: Path, session_id: str) -> Iterator[Message]:
    sql = (
        "SELECT message.id, message.data, part.id, part.data"
        " FROM message JOIN part ON message_id = message.id"
        " WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id"
    )
    message = None
    for message_id, message_data, part_id, part_data in _query(database, sql, session_id):
        if message is None or message.info["id"] != message_id:
            if message is not None:
                yield message
            message = Message(info={**as_object(message_data), "id": message_id}, parts=[])
        message.parts.append({**as_object(part_data), "id": part_id})
    if message is not None:
        yield message


def _v2_messages(database: Path, session_id: str) -> Iterator[Message]:
    sql = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for kind, data in _query(database, sql, session_id):
        info = as_object(data)
        if kind == "user":
            text_part = {"type": "text", "text": first_text(info, "text")}
            yield Message(info={**info, "role": "user"}, parts=[text_part])
        elif kind == "compaction" and info.get("status") == "completed":
            yield Message(info={**info, "role": "user"}, parts=[{"type": "compaction"}])
        elif kind == "idle" and info.get("outcome") == "interrupted":
            yield Message(info={**info, "error": {"name": "MessageAbortedError"}}, parts=[])
        elif kind == "assistant":
            yield Message(info=info, parts=[_as_v1_part(part) for part in objects_at(info, "content")])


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


def _messages_outside_database(path: Path) -> Iterator[Message]:
    document = jsonlines.read_document(path)
    if "messages" in document:  # an export
        for message in objects_at(document, "messages"):
            yield Message(info=object_at(message, "info"), parts=objects_at(message, "parts"))
    else:
        yield from _messages_in_files(path, first_text(document, "id"))


def _messages_in_files(session_file: Path, session_id: str) -> Iterator[Message]:
    """Yields the messages of a release that kept a file for each session, message and part.

    The oldest releases have, in `storage/session/`:  info/SESSION.json, part/SESSION/MESSAGE/PART.json.
    Later ones have, in `storage/`:  session/PROJECT/SESSION.json, part/MESSAGE/PART.json.
    Both have message/SESSION/MESSAGE.json there.
    """
    if session_file.parent.name == "info":
        root = session_file.parent.parent
        parts_root = root / "part" / session_id
    else:
        root = session_file.parent.parent.parent
        parts_root = root / "part"
    for message_file in sorted((root / "message" / session_id).glob("*.json")):
        info = jsonlines.read_document(message_file)
        part_files = sorted((parts_root / message_file.stem).glob("*.json"))
        yield Message(info=info, parts=[jsonlines.read_document(file) for file in part_files])
