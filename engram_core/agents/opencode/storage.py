"""Where OpenCode keeps a session: its database, the JSON files of its older releases, or an export."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from engram_core.agents.common import jsonlines
from engram_core.agents.common.jsonlines import Json, inner, listed, object_in, text, texts

Message = tuple[Json, list[Json]]  # with its parts


def query(database: Path, sql: str, *values: str) -> Iterator[Any]:
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            yield from db.execute(sql, values)
    except sqlite3.Error as error:
        raise OSError(0, str(error)) from None


def is_row(path: Path) -> bool:
    """As DATABASE/ID."""
    return path.parent.is_file()


def _tables(database: Path) -> list[str]:
    """Those of sessions, OpenCode 2's first. After an upgrade a session can be in both."""
    found = {name for (name,) in query(database, "SELECT name FROM sqlite_master")}
    wanted = {"session_v2": "session_message", "session": "part"}
    return [table for table, of_content in wanted.items() if {table, of_content} <= found]


def _sessions(database: Path, condition: str, *values: str) -> list[Json]:
    found: dict[str, Json] = {}
    for table in _tables(database):
        sql = f"SELECT id, directory, title FROM {table} WHERE {condition} ORDER BY time_created"
        for name, directory, title in query(database, sql, *values):
            found.setdefault(name, {"id": name, "directory": directory, "title": title, "table": table})
    return list(found.values())


def main_sessions(database: Path) -> list[Path] | None:
    """None for another program's database."""
    found = _sessions(database, "parent_id IS NULL")
    return [database / each["id"] for each in found] if _tables(database) else None


def session(path: Path) -> Json:
    if not is_row(path):
        found = jsonlines.document(path)
        return inner(found, "info") or found
    return next(iter(_sessions(path.parent, "id = ?", path.name)), {})


def messages(path: Path) -> Iterator[Message]:
    if is_row(path):
        yield from (_rows_of_2 if _is_of_2(path) else _rows)(path.parent, path.name)
    elif "messages" in (found := jsonlines.document(path)):
        yield from ((inner(each, "info"), listed(each, "parts")) for each in listed(found, "messages"))
    else:
        yield from _files(path, text(found, "id"))


def children(path: Path) -> list[Path]:
    if is_row(path):
        return [path.parent / child["id"] for child in _sessions(path.parent, "parent_id = ?", path.name)]
    beside = path.parent.glob("ses_*.json") if path.stem.startswith("ses_") else ()
    return [file for file in beside if session(file).get("parentID") == path.stem]


def last_change(path: Path) -> int:
    """In milliseconds; 0 where there is no such session."""
    tables = ("session_message",) if _is_of_2(path) else ("part", "message")
    asked = (f"SELECT max(time_updated) FROM {table} WHERE session_id = ?" for table in tables)
    return max(int(next(query(path.parent, sql, path.name))[0] or 0) for sql in asked)


def _is_of_2(path: Path) -> bool:
    return session(path).get("table") == "session_v2"


def _rows_of_2(database: Path, session_id: str) -> Iterator[Message]:
    """In the shapes of OpenCode 1."""
    sql = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for kind, data in query(database, sql, session_id):
        message = object_in(data)
        if kind == "user":
            yield {**message, "role": kind}, [{"type": "text", "text": text(message, "text")}]
        elif kind == "compaction" and message.get("status") == "completed":
            yield {**message, "role": "user"}, [{"type": kind}]
        elif kind == "idle" and message.get("outcome") == "interrupted":
            yield {**message, "error": {"name": "MessageAbortedError"}}, []
        elif kind == "assistant":
            yield message, list(map(_part_of_2, listed(message, "content")))


def _part_of_2(part: Json) -> Json:
    state, times = inner(part, "state"), inner(part, "time")
    outcome = {
        "output": "\n".join(texts(state.get("content"))[:1]),
        "error": text(inner(state, "error"), "message"),
    }
    when = {"start": times.get("created"), "end": times.get("completed")}
    return {**part, "tool": part.get("name"), "state": {**state, **outcome, "time": when}}


def _rows(database: Path, session_id: str) -> Iterator[Message]:
    sql = (
        "SELECT message.id, message.data, part.id, part.data"
        " FROM message JOIN part ON message_id = message.id"
        " WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id"
    )
    current: Message = ({}, [])
    for message_id, message, part_id, part in query(database, sql, session_id):
        if current[0].get("id") != message_id:
            yield current
            current = ({**object_in(message), "id": message_id}, [])
        current[1].append({**object_in(part), "id": part_id})
    yield current


def _files(path: Path, session_id: str) -> Iterator[Message]:
    """In storage/{message,part}, and before that in storage/session/{message,part}."""
    is_oldest = path.parent.name == "info"
    root = path.parents[min(1 if is_oldest else 2, len(path.parents) - 1)]
    for file in sorted((root / "message" / session_id).glob("*.json")):
        message = jsonlines.document(file)
        folder = root / "part" / (session_id if is_oldest else "") / file.stem
        yield message, [jsonlines.document(part) for part in sorted(folder.glob("*.json"))]
