"""Where OpenCode keeps a session: its database, the JSON files of its older releases, or an export."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from engram_core.agents.common import jsonlines
from engram_core.agents.common.jsonlines import Json, inner, listed, object_in, text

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


def session(path: Path) -> Json:
    if not is_row(path):
        found = jsonlines.document(path)
        return inner(found, "info") or found
    rows = query(path.parent, "SELECT id, parent_id, directory, title FROM session WHERE id = ?", path.name)
    return dict(zip(("id", "parentID", "directory", "title"), next(rows, ()), strict=False))


def messages(path: Path) -> Iterator[Message]:
    if is_row(path):
        yield from _rows(path.parent, path.name)
    elif "messages" in (found := jsonlines.document(path)):
        yield from ((inner(each, "info"), listed(each, "parts")) for each in listed(found, "messages"))
    else:
        yield from _files(path, text(found, "id"))


def children(path: Path) -> list[Path]:
    if is_row(path):
        rows = query(
            path.parent, "SELECT id FROM session WHERE parent_id = ? ORDER BY time_created", path.name
        )
        return [path.parent / child for (child,) in rows]
    beside = path.parent.glob("ses_*.json") if path.stem.startswith("ses_") else ()
    return [file for file in beside if session(file).get("parentID") == path.stem]


def last_change(database: Path, session_id: str) -> int:
    """In milliseconds; 0 where there is no such session."""
    latest = (
        f"SELECT max(time_updated) t FROM {table} WHERE session_id = ?1" for table in ("part", "message")
    )
    sql = f"SELECT max(t) FROM ({' UNION ALL '.join(latest)})"
    return int(next(query(database, sql, session_id))[0] or 0)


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
