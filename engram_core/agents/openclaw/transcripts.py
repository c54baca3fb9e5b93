"""Finds OpenClaw's sessions: in each of its agents' databases, or in the files of its earlier releases.

A session in a database has the path DATABASE/ID.
"""

from pathlib import Path

from engram_core.agents.common.fields import Json, first_text
from engram_core.agents.common.pi_family.entries import Parser
from engram_core.agents.common.pi_family.logs import FileLog, Log, is_among_openclaws_files, is_header
from engram_core.agents.common.pi_family.reader import LogReader
from engram_core.agents.openclaw import DATABASE_IN_AGENTS_FOLDER, database
from engram_core.agents.openclaw.messages import OpenClawParser

_DATABASE_SUFFIX = ".sqlite"


class OpenClawReader(LogReader):
    def __init__(self, home: str) -> None:
        self._agents = Path(home, "agents")

    def history(self) -> list[Path]:
        owners = sorted({self._agents / "main", *self._agents.glob("*/")})
        databases = [owner / DATABASE_IN_AGENTS_FOLDER for owner in owners]
        return [*databases, *self._agents.glob("*/sessions")]

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if file.suffix == _DATABASE_SUFFIX:
            sessions = {session_id: file / session_id for session_id in database.session_ids(file)}
            return [path for session_id, path in sessions.items() if path.name == session_id]
        if not is_among_openclaws_files(file):
            return None
        return [file] if is_header(opening) else []

    def session_id(self, path: Path) -> str:
        return path.name if _is_in_database(path) else super().session_id(path)

    def log_at(self, path: Path) -> Log:
        return database.TableLog(path.parent, path.name) if _is_in_database(path) else FileLog(path)

    def parser_for(self, header: Json) -> Parser:
        return OpenClawParser(first_text(header, "cwd"))


def _is_in_database(path: Path) -> bool:
    return path.parent.suffix == _DATABASE_SUFFIX
