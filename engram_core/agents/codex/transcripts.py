"""Finding Codex's rollouts. A subagent has one of its own, which names its parent."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from glob import escape
from pathlib import Path

from engram_core.agents.codex.rollout import Rollout, header_in, parent_of
from engram_core.agents.common import jsonlines
from engram_core.agents.common.jsonlines import Json, listed, text
from engram_core.agents.common.replay import Replayed
from engram_core.model.transcript import Record


class Rollouts(Replayed):
    def __init__(self, home: str) -> None:
        self._home = Path(home)

    def history(self) -> list[Path]:
        return [self._home / "sessions", self._home / "archived_sessions"]

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        header = header_in(opening)
        if header is None and not ({"type", "payload"} <= opening.keys() or "record_type" in opening):
            return None
        parent = parent_of(header or {})
        return [] if parent and _is_beside(parent, file) else [file]

    def session_id(self, path: Path) -> str:
        return _identity(path, self.stamp(path)[0] > 0)[0] or path.name.partition(".")[0][-36:]

    def subagent_files(self, path: Path) -> list[Path]:
        family, found = {self.session_id(path)}, []
        for file in _written_during(path):  # by name, and so a parent before its own subagents
            own, parent = _identity(file, self.stamp(file)[0] > 0)
            if parent in family:
                family.add(own)
                found.append(file)
        return found

    def replay(self, path: Path) -> Iterator[Record | None]:
        rollout = Rollout(self.session_id(path))
        for value in jsonlines.values(path):
            if value is None:
                yield None
                continue
            for entry in [value, *listed(value, "items")]:  # the first releases wrote one document
                yield from rollout.take(entry)
        yield from rollout.finish()


@lru_cache(maxsize=4096)
def _identity(path: Path, has_content: bool) -> tuple[str, str]:
    """Its session's id and its parent's."""
    header = (header_in(jsonlines.opening(path)) if has_content else None) or {}
    return text(header, "id"), parent_of(header)


def _day_of(path: Path) -> date | None:
    try:
        return date(*map(int, path.parts[-4:-1]))
    except (ValueError, TypeError):
        return None


def _is_beside(session: str, path: Path) -> bool:
    folder, depth = (path.parents[3], "*/*/*/") if _day_of(path) else (path.parent, "")
    return session.replace("-", "").isalnum() and any(folder.glob(f"{depth}rollout-*{escape(session)}.*"))


def _written_during(path: Path) -> list[Path]:
    folders = [path.parent]
    if first := _day_of(path):
        days = min((date.fromtimestamp(path.stat().st_mtime) - first).days + 1, 366)
        folders += [path.parents[3] / f"{first + timedelta(n + 1):%Y/%m/%d}" for n in range(days)]
    return [file for folder in folders for file in sorted(folder.glob("rollout-*.jsonl*")) if file != path]
