"""Finds Pi's sessions, which lie in `sessions/--FOLDER--/TIME_ID.jsonl`."""

import os
from pathlib import Path

from engram_core import paths
from engram_core.agents.common import jsonlines
from engram_core.agents.common.fields import Json, first_text
from engram_core.agents.common.items import iso_time
from engram_core.agents.common.pi_family.entries import Parser
from engram_core.agents.common.pi_family.logs import is_among_openclaws_files, is_header
from engram_core.agents.common.pi_family.reader import LogReader
from engram_core.model.transcript import Record


class PiReader(LogReader):
    def __init__(self, home: str) -> None:
        self._home = Path(home)

    def history(self) -> list[Path]:
        settings = jsonlines.as_object(paths.read_text(str(self._home / "settings.json")))
        moved_to = [os.environ.get("PI_CODING_AGENT_SESSION_DIR", ""), first_text(settings, "sessionDir")]
        folders = [self._home / "sessions", *(Path(os.path.expanduser(folder)) for folder in moved_to)]
        return [folder for folder in folders if folder.is_absolute()]  # a relative one is in each project

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if is_header(opening) and not is_among_openclaws_files(file):
            return [file]
        return None

    def parser_for(self, header: Json) -> Parser:
        cwd = first_text(header, "cwd")
        forked_at = iso_time(first_text(header, "timestamp"))
        if forked_at and os.path.isfile(first_text(header, "parentSession")):
            return _ForkParser(cwd, forked_at)
        return Parser(cwd)


class _ForkParser(Parser):
    """Leaves the copied turns to the parent, which may have run in another folder, or an excluded one."""

    def __init__(self, cwd: str, forked_at: float) -> None:
        super().__init__(cwd)
        self._forked_at = forked_at

    def record_of(self, entry: Json) -> Record | None:
        return None if self._is_copy(entry) else super().record_of(entry)

    def outline_of(self, entry: Json) -> Record | None:
        return None if self._is_copy(entry) else super().outline_of(entry)

    def _is_copy(self, entry: Json) -> bool:
        written_at = iso_time(first_text(entry, "timestamp"))
        return written_at is not None and written_at < self._forked_at
