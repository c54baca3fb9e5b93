"""Finds and reads OpenCode's sessions. One in its database has the path DATABASE/ID."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from engram_core.agents.common.bookmarks import Bookmark, Trail
from engram_core.agents.common.fields import Json, first_text, object_at
from engram_core.agents.common.protocol import MISSING, Stamp
from engram_core.agents.common.reading import file_stamp
from engram_core.agents.common.replay import ReplayReader
from engram_core.agents.opencode import storage
from engram_core.agents.opencode.database import BEFORE_ALL, Database, Place
from engram_core.agents.opencode.messages import is_settled, message_records
from engram_core.agents.opencode.storage import Message
from engram_core.model.transcript import AGENTS_TITLE_RANK, Record, Title
from engram_core.text.strings import fingerprint

_PLACEHOLDER_TITLE_STARTS = ("New session - ", "Child session - ")
_MOST_UNSETTLED = 20  # an older one was left so by a crash


class _Seen(NamedTuple):
    """How a message stood."""

    place: Place
    records: str  # a fingerprint of their keys


class _Carried(NamedTuple):
    """A bookmark's state. It stands before a message, and holds for as long as all this is true."""

    session: str  # a fingerprint of its row
    place: Place  # of that message
    messages_before: int
    unsettled: list[_Seen]  # among those


class OpenCodeReader(ReplayReader):
    deletes_abandoned = True  # at the first prompt after `/undo`

    def __init__(self, data_dir: str, database: str) -> None:
        self._data_dir = Path(data_dir)
        self._database = Path(database)
        self._opened: dict[tuple[Path, int], Database] = {}  # by path and inode

    def history(self) -> list[Path]:
        folders = [self._data_dir / "storage/session", *self._data_dir.glob("project/*/storage/session/info")]
        databases = {self._database, *self._data_dir.glob("opencode*.db")}
        return [*folders, *databases]

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if file.suffix == ".db":
            session_ids = Database(file).main_sessions()
            return None if session_ids is None else [file / session_id for session_id in session_ids]
        is_export = "messages" in opening
        session = object_at(opening, "info") if is_export else opening
        if not first_text(session, "id").startswith("ses") or "time" not in session:
            return None
        if session.get("parentID"):
            return []
        return [file]

    def session_id(self, path: Path) -> str:
        if _is_in_database(path):
            return path.name
        return first_text(storage.session_info(path), "id")

    def subagent_files(self, path: Path) -> list[Path]:
        family = [path]
        known = {path}
        for member in family:  # which grows meanwhile
            children = [child for child in self._children(member) if child not in known]
            family += children
            known.update(children)
        return family[1:]

    def stamp(self, path: Path) -> Stamp:
        if not _is_in_database(path):
            return file_stamp(path)
        try:
            milliseconds = self._database_of(path).last_change_ms(path.name)
        except OSError:
            return MISSING
        return Stamp(revision=milliseconds, changed_at=milliseconds / 1000)

    def replay_from(self, path: Path, trail: Trail) -> Iterator[Record | None]:
        is_in_database = _is_in_database(path)
        session = (
            self._database_of(path).session_info(path.name) if is_in_database else storage.session_info(path)
        )
        # The title comes first, so that a session that has only grown still matches its cursor.
        title = first_text(session, "title")
        if title and not title.startswith(_PLACEHOLDER_TITLE_STARTS) and not trail.is_resumed:
            yield Record(key=None, items=[Title(title, AGENTS_TITLE_RANK)])
        if not is_in_database:
            yield from _records_of(storage.messages(path), session)
        elif first_text(session, "directory"):
            yield from self._replay_rows(path, session, trail)
        else:  # its folder comes from a message, and no bookmark may hold that
            rows = self._database_of(path).rows_from(path.name, BEFORE_ALL)
            yield from _records_of((row.message for row in rows), session)

    def holds(self, path: Path, mark: Bookmark) -> bool:
        database = self._database_of(path)
        carried = mark.state_as(_Carried)
        session = database.session_info(path.name)
        if fingerprint(str(session)) != carried.session:
            return False
        if database.count_before(path.name, carried.place) != carried.messages_before:
            return False
        if not self._has_message_at(path, carried.place):  # then those before it may have been replaced
            return False
        for seen in carried.unsettled:
            row = next(database.rows_from(path.name, seen.place), None)
            if row is None or _seen(row.place, list(_records_of([row.message], session))) != seen:
                return False
        return True

    def _has_message_at(self, path: Path, place: Place) -> bool:
        row = next(self._database_of(path).rows_from(path.name, place), None)
        return row is not None and row.place == place

    def _replay_rows(self, path: Path, session: Json, trail: Trail) -> Iterator[Record]:
        start = _Carried(fingerprint(str(session)), BEFORE_ALL, messages_before=0, unsettled=[])
        if trail.is_resumed:
            start = trail.start.state_as(_Carried)
        unsettled = start.unsettled
        rows = self._database_of(path).rows_from(path.name, start.place)
        for count, row in enumerate(rows, start.messages_before):
            trail.offer(0, _Carried(start.session, row.place, count, unsettled))
            records = list(_records_of([row.message], session))
            if not is_settled(row.message):
                unsettled = [*unsettled, _seen(row.place, records)][-_MOST_UNSETTLED:]
            yield from records

    def _children(self, path: Path) -> list[Path]:
        if not _is_in_database(path):
            return storage.children(path)
        return [path.parent / child for child in self._database_of(path).children(path.name)]

    def _database_of(self, path: Path) -> Database:
        key = (path.parent, path.parent.stat().st_ino)
        if key not in self._opened:
            self._opened[key] = Database(path.parent)
        return self._opened[key]


def _is_in_database(path: Path) -> bool:
    return path.parent.is_file()


def _records_of(messages: Iterable[Message], session: Json) -> Iterator[Record]:
    session_id = first_text(session, "id")
    cwd = first_text(session, "directory")
    for message in messages:
        if not cwd:
            cwd = first_text(object_at(message.info, "path"), "cwd")
        yield from message_records(message, session_id, cwd)


def _seen(place: Place, records: list[Record]) -> _Seen:
    return _Seen(place, fingerprint(str([record.key for record in records])))
