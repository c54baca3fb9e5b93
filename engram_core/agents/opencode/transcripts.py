"""Finds and reads OpenCode's sessions. `storage` knows the forms in which they are kept."""

from collections.abc import Iterator
from pathlib import Path

from engram_core.agents.common.fields import Json, first_text, object_at
from engram_core.agents.common.protocol import MISSING, Stamp
from engram_core.agents.common.replay import ReplayReader, file_stamp
from engram_core.agents.opencode import storage
from engram_core.agents.opencode.messages import message_records
from engram_core.model.transcript import AGENTS_TITLE_RANK, Record, Title

_PLACEHOLDER_TITLE_STARTS = ("New session - ", "Child session - ")


class OpenCodeReader(ReplayReader):
    deletes_abandoned = True  # at the first prompt after `/undo`

    def __init__(self, data_dir: str, database: str) -> None:
        self._data_dir = Path(data_dir)
        self._database = Path(database)

    def history(self) -> list[Path]:
        folders = [self._data_dir / "storage/session", *self._data_dir.glob("project/*/storage/session/info")]
        databases = {self._database, *self._data_dir.glob("opencode*.db")}
        return [*folders, *databases]

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if file.suffix == ".db":
            return storage.main_sessions(file)
        is_export = "messages" in opening
        session = object_at(opening, "info") if is_export else opening
        if not first_text(session, "id").startswith("ses") or "time" not in session:
            return None
        if session.get("parentID"):
            return []
        return [file]

    def session_id(self, path: Path) -> str:
        if storage.is_in_database(path):
            return path.name
        return first_text(storage.session_info(path), "id")

    def subagent_files(self, path: Path) -> list[Path]:
        descendants: list[Path] = []
        unvisited = [path]
        while unvisited:
            for child in storage.children(unvisited.pop(0)):
                if child != path and child not in descendants:
                    descendants.append(child)
                    unvisited.append(child)
        return descendants

    def stamp(self, path: Path) -> Stamp:
        if not storage.is_in_database(path):
            return file_stamp(path)
        try:
            milliseconds = storage.last_change_ms(path)
        except OSError:
            return MISSING
        return Stamp(revision=milliseconds, changed_at=milliseconds / 1000)

    def replay(self, path: Path) -> Iterator[Record | None]:
        session = storage.session_info(path)
        session_id = first_text(session, "id")
        cwd = first_text(session, "directory")
        # The title comes first, so that a session that has only grown still matches its cursor.
        title = first_text(session, "title")
        if title and not title.startswith(_PLACEHOLDER_TITLE_STARTS):
            yield Record(key=None, items=[Title(title, AGENTS_TITLE_RANK)])
        for message in storage.messages(path):
            if not cwd:
                cwd = first_text(object_at(message.info, "path"), "cwd")
            yield from message_records(message, session_id, cwd)
